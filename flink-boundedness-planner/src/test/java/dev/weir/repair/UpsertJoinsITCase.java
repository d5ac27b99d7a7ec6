package dev.weir.repair;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.report.Guarantee;
import dev.weir.testing.Answer;
import dev.weir.testing.DuckDb;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Joins by primary keys into an upsert sink, which Flink runs without the old rows of updates. */
class UpsertJoinsITCase {
    private static final String COLUMNS = "id INT NOT NULL, v INT";
    private static final String KEY = "PRIMARY KEY (id) NOT ENFORCED";
    private static final String JOIN = "SELECT a.id, a.v AS x, b.v AS y FROM a %s b ON a.id = b.id";
    private static final String SUBQUERY =
            "SELECT id, v FROM a WHERE %s (SELECT 1 FROM b WHERE a.id = b.id %s)";

    /** These inputs update their rows, and never delete one. */
    private static final String TOTALS =
            "WITH x AS (SELECT id, SUM(v) AS n FROM c GROUP BY id),"
                    + " y AS (SELECT id, SUM(v) AS n FROM d GROUP BY id) SELECT x.id, x.n %s";

    private static final List<String> QUERIES =
            List.of(
                    JOIN.formatted("LEFT JOIN"),
                    JOIN.formatted("LEFT JOIN") + " AND a.v < b.v",
                    JOIN.formatted("JOIN") + " AND a.v < b.v",
                    JOIN.formatted("JOIN"),
                    SUBQUERY.formatted("EXISTS", ""),
                    SUBQUERY.formatted("EXISTS", "AND a.v < b.v"),
                    SUBQUERY.formatted("NOT EXISTS", ""),
                    SUBQUERY.formatted("NOT EXISTS", "AND a.v < b.v"),
                    TOTALS.formatted("FROM x JOIN y ON x.id = y.id AND x.n < y.n"),
                    TOTALS.formatted(
                            "FROM x WHERE EXISTS (SELECT 1 FROM y WHERE x.id = y.id AND x.n <"
                                    + " y.n)"),
                    TOTALS.formatted(
                            "FROM x JOIN y ON x.id = y.id AND x.n < y.n JOIN y z ON z.id = x.id AND"
                                    + " z.n > x.n - 90"));
    private static final String BATCHES =
            """
            SET 'table.exec.mini-batch.enabled' = 'true';
            SET 'table.exec.mini-batch.allow-latency' = '10000 d';
            SET 'table.exec.mini-batch.size' = '50';
            """;

    private static final Map<String, Map<Object, Row>> SINKS = new ConcurrentHashMap<>();

    private final Session session = new Session();
    private final Random random = new Random(3);
    private final Map<String, Map<Integer, Row>> tables =
            Map.of(
                    "a",
                    new HashMap<>(),
                    "b",
                    new HashMap<>(),
                    "c",
                    new HashMap<>(),
                    "d",
                    new HashMap<>());

    @ParameterizedTest
    @ValueSource(strings = {"", BATCHES})
    void sinkHasTheJoinOfTheFinalTables(String options) throws Exception {
        session.setAll(options);
        try (SteppedJob job = job()) {
            for (String mode : List.of("report", "rewrite")) {
                session.set("weir.mode", mode);
                QUERIES.forEach(query -> upsert(mode + query, query));
            }
            job.start();
            for (int turn = 0; turn < 6; turn++) {
                // Which of Flink's faults show depends on the order in which the inputs arrive.
                job.send("a", changesOf("a")).send("c", insertsOf("c")).checkpoint();
                String snapshot =
                        job.send("b", changesOf("b")).send("d", insertsOf("d")).checkpoint();
                if (turn == 2) {
                    job.restore(snapshot);
                }
            }
            job.finish();
        }
        try (DuckDb oracle = new DuckDb(tables.keySet().stream().map(this::finalTable).toList())) {
            List<String> wrongInFlink = new ArrayList<>();
            for (String query : QUERIES) {
                var right = oracle.answer(query).rows();
                assertThat(rowsIn("rewrite" + query)).as(query).isEqualTo(right);
                if (!rowsIn("report" + query).equals(right)) {
                    wrongInFlink.add(query);
                }
            }
            // The last query reads a table twice, by two ways that no checkpoint orders.
            List<String> ordered = new ArrayList<>(QUERIES.subList(0, QUERIES.size() - 1));
            wrongInFlink.retainAll(ordered);
            if (options.isEmpty()) {
                ordered.remove(JOIN.formatted("JOIN"));
            }
            assertThat(wrongInFlink).isEqualTo(ordered);
        }
    }

    @Test
    void onlyAnUpsertSinkMakesTheJoinLossy() throws Exception {
        TestTable wide = TestTable.of("wide", "id INT NOT NULL, x INT, y INT").with(KEY);
        session.create(wide, "'changes' = 'upsert'");
        String insert = "INSERT INTO wide " + QUERIES.get(0);
        try (SteppedJob unused = job()) {
            assertThat(session.check(insert).guarantee()).isEqualTo(Guarantee.EXACT);
            String json = session.environment().compilePlanSql(insert).asJsonString();
            assertThat(
                            session.environment()
                                    .loadPlan(PlanReference.fromJsonString(json))
                                    .explain(ExplainDetail.JSON_EXECUTION_PLAN))
                    .contains("\"Join[");
            assertThat(json).contains("stream-exec-weir-upsert-join");

            session.set("weir.mode", "report");
            assertThat(session.check(insert).guarantee()).isEqualTo(Guarantee.LOSSY);
            String exists = "INSERT INTO wide SELECT *, v FROM (%s)".formatted(QUERIES.get(4));
            assertThat(session.check(exists).guarantee()).isEqualTo(Guarantee.LOSSY);
            assertThat(session.check(QUERIES.get(0)).guarantee()).isEqualTo(Guarantee.EXACT);
            assertThat(session.check("INSERT INTO wide " + JOIN.formatted("JOIN")).guarantee())
                    .isEqualTo(Guarantee.EXACT);
        }
    }

    @Test
    void multiJoinOfUpsertsStaysOnlyIfItComparesKeys() throws Exception {
        TestTable wide = TestTable.of("wide", "id INT NOT NULL, x INT, y INT").with(KEY);
        session.create(wide, "'changes' = 'upsert'")
                .set("table.optimizer.multi-join.enabled", "true");
        try (SteppedJob unused = job()) {
            assertThat(session.explain("INSERT INTO wide " + QUERIES.get(0))).contains("MultiJoin");
            assertThat(session.explain("INSERT INTO wide " + QUERIES.get(1)))
                    .doesNotContain("MultiJoin");
            session.set("weir.mode", "report");
            assertThat(session.check("INSERT INTO wide " + QUERIES.get(1)).guarantee())
                    .isEqualTo(Guarantee.LOSSY);
        }
    }

    @Tag("thorough")
    @Test
    void updateIsComparedWithTheLatestVersionOfAnOuterRow() throws Exception {
        try (SteppedJob job = job()) {
            upsert("exists", SUBQUERY.formatted("EXISTS", "AND a.v < b.v"));
            job.start().send("b", Row.of(1, 5)).checkpoint();
            job.send("a", Row.of(1, 9), Row.ofKind(RowKind.UPDATE_AFTER, 1, 1)).checkpoint();
            assertThat(rowsIn("exists")).containsOnlyKeys("1|1");

            job.send("a", Row.ofKind(RowKind.UPDATE_AFTER, 1, 8)).finish();
            assertThat(rowsIn("exists")).isEmpty();
        }
    }

    @Tag("thorough")
    @Test
    void sinkWithoutDeletesFailsOnlyOnceAResultIsLost() throws Exception {
        String reached =
                "SELECT y.id, y.goal, x.n FROM (SELECT id, SUM(v) AS n FROM c GROUP BY id) x JOIN"
                        + " (SELECT id, COALESCE(v, 0) AS goal, MIN(v + 1) AS n FROM d GROUP BY id,"
                        + " COALESCE(v, 0)) y ON x.id = y.id AND x.n >= y.n";
        SINKS.put(reached, new ConcurrentHashMap<>());
        try (SteppedJob job = job()) {
            session.environment()
                    .toChangelogStream(
                            session.environment().sqlQuery(reached),
                            Schema.newBuilder()
                                    .column("id", DataTypes.INT().notNull())
                                    .column("goal", DataTypes.INT().notNull())
                                    .column("n", DataTypes.INT())
                                    .primaryKey("id", "goal")
                                    .build(),
                            ChangelogMode.newBuilder()
                                    .addContainedKind(RowKind.INSERT)
                                    .addContainedKind(RowKind.UPDATE_AFTER)
                                    .build())
                    .map(
                            change ->
                                    SINKS.get(reached).put(change.getField(1), Row.copy(change))
                                            == null);
            job.start().send("d", Row.of(1, 10), Row.of(1, 20)).checkpoint();
            job.send("c", Row.of(1, 15), Row.of(1, 15)).checkpoint();
            assertThat(rowsIn(reached)).containsOnlyKeys("1|10|30", "1|20|30");

            assertThatThrownBy(() -> job.send("c", Row.of(1, -15)).finish())
                    .hasStackTraceContaining("doesn't support consuming delete changes");
            assertThat(rowsIn(reached)).containsOnlyKeys("1|10|30", "1|20|30");
        }
    }

    @Tag("thorough")
    @Test
    void compiledPlanKeepsTheCheckForDeletes() throws Exception {
        TestTable less = TestTable.of("less", "id INT NOT NULL, n INT").with(KEY);
        session.create(less, "'changes' = 'update'").setAll(BATCHES);
        try (SteppedJob unused = job()) {
            String insert = "INSERT INTO less SELECT * FROM (%s)".formatted(QUERIES.get(8));
            String json = session.environment().compilePlanSql(insert).asJsonString();

            assertThat(session.environment().loadPlan(PlanReference.fromJsonString(json)).explain())
                    .contains("NoDeletes");
            assertThat(session.explain(insert.replace(" AND x.n < y.n", "")))
                    .doesNotContain("NoDeletes");
        }
    }

    private SteppedJob job() {
        return new SteppedJob(session)
                .create(TestTable.of("a", COLUMNS).with(KEY), "retract")
                .create(TestTable.of("b", COLUMNS).with(KEY), "retract")
                .create(TestTable.of("c", COLUMNS), "insert")
                .create(TestTable.of("d", COLUMNS), "insert");
    }

    private Row[] insertsOf(String table) {
        Map<Integer, Row> rows = tables.get(table);
        Row[] added = new Row[60];
        for (int i = 0; i < added.length; i++) {
            added[i] = Row.of(random.nextInt(60), random.nextInt(100));
            rows.put(rows.size(), added[i]);
        }
        return added;
    }

    private Row[] changesOf(String table) {
        List<Row> changes = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            int id = random.nextInt(60);
            Row old = tables.get(table).remove(id);
            boolean stays = random.nextInt(3) > 0;
            if (old != null) {
                changes.add(
                        Row.ofKind(
                                stays ? RowKind.UPDATE_BEFORE : RowKind.DELETE,
                                id,
                                old.getField(1)));
            }
            if (stays) {
                Integer v = random.nextInt(10) == 0 ? null : random.nextInt(100);
                tables.get(table).put(id, Row.of(id, v));
                changes.add(Row.ofKind(old == null ? RowKind.INSERT : RowKind.UPDATE_AFTER, id, v));
            }
        }
        return changes.toArray(Row[]::new);
    }

    private TestTable finalTable(String name) {
        return TestTable.of(name, COLUMNS).holding(List.copyOf(tables.get(name).values()));
    }

    private void upsert(String sink, String query) {
        SINKS.put(sink, new ConcurrentHashMap<>());
        session.environment()
                .toChangelogStream(
                        session.environment().sqlQuery(query),
                        Schema.newBuilder().primaryKey("id").build(),
                        ChangelogMode.upsert(false))
                .map(change -> write(sink, change));
    }

    private static boolean write(String sink, Row change) {
        SINKS.get(sink)
                .compute(
                        change.getField(0),
                        (id, old) -> change.getKind() == RowKind.DELETE ? null : Row.copy(change));
        return true;
    }

    private static Map<String, Integer> rowsIn(String sink) {
        Answer answer = new Answer();
        SINKS.get(sink).values().forEach(answer::apply);
        return answer.rows();
    }
}
