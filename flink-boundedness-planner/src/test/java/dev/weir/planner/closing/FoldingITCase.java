package dev.weir.planner.closing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.runtime.fold.Folding;
import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Busy aggregates and Top-Ns. With an interval of an hour, only barriers end their batches. */
@Tag("thorough")
class FoldingITCase {
    private static final LocalDateTime START = LocalDateTime.of(2026, 1, 1, 0, 0);
    private static final Duration DELAY = Duration.ofSeconds(3);
    private static final int SIZE = 6_000;
    private static final String MINUTE = "DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm')";
    private static final String BY_MINUTE =
            "SELECT COUNT(*), COUNT(DISTINCT v), COUNT(DISTINCT s) FILTER (WHERE v > 20), MAX(s), "
                    + (MINUTE + " FROM a GROUP BY " + MINUTE);

    /** Its groups never close, but a declared range bounds them. */
    private static final String BY_VALUE =
            "SELECT v, AVG(CAST(m AS DOUBLE)) FROM (SELECT id, v, MAX(n) AS m FROM a GROUP BY id,"
                    + " v) GROUP BY v";

    private static final String RANKED =
            "SELECT %s FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY v DESC NULLS"
                    + " LAST) AS place FROM a) WHERE %s";
    private static final List<String> QUERIES =
            List.of(
                    BY_MINUTE,
                    "SELECT id, SUM(v), MIN(s), AVG(CAST(v AS DOUBLE)) FROM a GROUP BY id",
                    // Groups lose their last row and come back, within a batch and across two.
                    "SELECT id, c % 3, COUNT(*), MAX(c), COUNT(DISTINCT c) FROM (SELECT id, s,"
                            + " COUNT(*) AS c FROM a GROUP BY id, s) GROUP BY id, c % 3",
                    "SELECT m, SUM(c) FROM (SELECT FLOOR(ts TO MINUTE) AS m, v, COUNT(*) AS c"
                            + " FROM a GROUP BY FLOOR(ts TO MINUTE), v) GROUP BY m",
                    BY_VALUE,
                    RANKED.formatted("id, n, place", "place <= 5"),
                    RANKED.formatted("id, n", "place <= 3"),
                    RANKED.formatted("id, n", "place = 1"),
                    RANKED.formatted("id, n, place", "place BETWEEN 2 AND 4"));

    private static final List<Row> ROWS = rows();
    private static final TestTable TABLE =
            TestTable.of("a", "id BIGINT, v INT, s VARCHAR, ts TIMESTAMP(3), n INT")
                    .with("WATERMARK FOR ts AS ts")
                    .holding(ROWS);

    private static DuckDb oracle;

    private final Session session =
            new Session()
                    .set("weir.late-rows", "fail")
                    .set("weir.keys.id.columns", "a.id")
                    .set("weir.keys.id.lifetime", "1 min")
                    .set("weir.tables.a.fields.v.min", "0")
                    .set("weir.tables.a.fields.v.max", "29")
                    .set("weir.flush-interval", "1 h");

    private static List<Row> rows() {
        Random random = new Random(7);
        return IntStream.range(0, SIZE)
                .mapToObj(
                        n ->
                                Row.of(
                                        n % 97 == 0 ? null : (long) n / 40 + random.nextInt(5),
                                        n % 13 == 0 ? null : random.nextInt(30),
                                        n % 11 == 0 ? null : "text " + random.nextInt(4),
                                        START.plusSeconds(n / 10 + random.nextInt(3)),
                                        n))
                .toList();
    }

    @BeforeAll
    static void load() throws Exception {
        oracle = new DuckDb(List.of(TABLE));
    }

    @AfterAll
    static void unload() throws Exception {
        oracle.close();
    }

    /** Of rows that tie, Flink ranks the earlier first. */
    private static Map<String, Integer> expected(String query) throws Exception {
        return oracle.answer(
                        query.replace(MINUTE, "strftime(ts, '%Y-%m-%d %H:%M')")
                                .replace("FLOOR(ts TO MINUTE)", "date_trunc('minute', ts)")
                                .replace("NULLS LAST", "NULLS LAST, n"))
                .rows();
    }

    @ParameterizedTest
    @CsvSource({"hashmap, 64 mb, false", "rocksdb, 20 kb, true"})
    void equalsDuckDbAcrossAFailure(String backend, String cache, String reuse) throws Exception {
        session.set("state.backend.type", backend)
                .set("weir.cache.memory", cache)
                .set("pipeline.object-reuse", reuse);
        try (SteppedJob job = new SteppedJob(session, TABLE)) {
            Map<String, PlannedQuery> queries = new LinkedHashMap<>();
            QUERIES.forEach(query -> queries.put(query, job.add(query)));
            job.start().send("a", ROWS.subList(0, 1_800), 3, DELAY).settle();
            String checkpoint = job.send("a", ROWS.subList(1_800, 2_600), 3, DELAY).checkpoint();
            job.send("a", ROWS.subList(2_600, 3_000), 3, DELAY).fail().restore(checkpoint);
            job.send("a", ROWS.subList(3_000, SIZE), 3, DELAY).settle();

            assertThat(queries.get(BY_MINUTE).metric("entriesHeld")).isLessThanOrEqualTo(2);
            job.finish();
            for (String query : QUERIES) {
                assertThat(queries.get(query).answer().rows()).as(query).isEqualTo(expected(query));
            }
            // The first 999 rows of each attempt are not folded.
            assertThat(queries.get(BY_MINUTE).changes()).hasSizeBetween(3_900, 4_100);
            assertThat(queries.get(BY_VALUE).operators()).contains("DeclarationCheck");
            assertThat(queries.get(BY_VALUE).changes().size()).isLessThan(4_300);
        }
    }

    /** Partial sums pass the ends of their types, where Flink wraps around or begins again. */
    @ParameterizedTest
    @ValueSource(strings = {"hashmap", "rocksdb"})
    void valuesNearOverflowGiveWhatTheyGiveRowByRow(String backend) throws Exception {
        Random random = new Random(11);
        List<Row> rows = new ArrayList<>();
        for (int n = 0; n < 600; n++) {
            long id = n / 30 + random.nextInt(3);
            long sign = random.nextInt(3) == 0 ? -1 : 1;
            long big = n % 17 == 0 ? Long.MIN_VALUE : sign * (Long.MAX_VALUE - random.nextInt(4));
            BigDecimal wide = new BigDecimal("9".repeat(38)).multiply(BigDecimal.valueOf(sign));
            double real = sign * Double.MAX_VALUE / (1 + random.nextInt(3));
            rows.add(Row.of(id, big, (int) (big >> 32), wide, real, START.plusSeconds(n / 10), n));
        }
        TestTable table =
                TestTable.of(
                                "a",
                                "id BIGINT, l BIGINT, v INT, d DECIMAL(38, 0), f DOUBLE,"
                                        + " ts TIMESTAMP(3), n INT")
                        .with("WATERMARK FOR ts AS ts")
                        .holding(rows);
        String totals =
                "SELECT id, SUM(l), AVG(l), SUM(v), AVG(v), SUM(d), SUM(f), SUM(DISTINCT l),"
                        + " MIN(l), MAX(v) FROM a GROUP BY id";
        String top =
                "SELECT id, l, n, place FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY"
                        + " l, v DESC) AS place FROM a) WHERE place <= 4";
        String retracted =
                "SELECT id, SUM(s), MAX(s) FROM (SELECT id, MOD(n, 3), SUM(l) AS s FROM a GROUP BY"
                        + " id, MOD(n, 3)) GROUP BY id";
        Session stock = new Session().set("weir.mode", "off").create(table);
        session.set("pipeline.global-job-parameters", Folding.ALWAYS + ":true")
                .set("state.backend.type", backend);
        List.of("min", "max").forEach(end -> session.unset("weir.tables.a.fields.v." + end));
        try (SteppedJob job = new SteppedJob(session, table)) {
            Map<String, PlannedQuery> queries = new LinkedHashMap<>();
            List.of(totals, top, retracted).forEach(query -> queries.put(query, job.add(query)));
            job.start().send("a", rows.subList(0, 250), 5, DELAY).settle();
            job.send("a", rows.subList(250, rows.size()), 5, DELAY).finish();

            for (String query : queries.keySet()) {
                PlannedQuery folded = queries.get(query);
                assertThat(folded.answer().rows()).as(query).isEqualTo(stock.run(query).rows());
                assertThat(folded.changes().size()).as(query).isLessThan(rows.size() / 4);
            }
        }
    }

    @Test
    void withoutAnIntervalEachRowHasItsUpdate() throws Exception {
        session.set("weir.flush-interval", "0 ms");
        try (SteppedJob job = new SteppedJob(session, TABLE)) {
            PlannedQuery query = job.add(BY_MINUTE);
            job.start().send("a", ROWS, 3, DELAY).finish();
            assertThat(query.changes()).hasSize(2 * SIZE - expected(BY_MINUTE).size());
        }
    }

    @Test
    void aTestCanHaveFewRowsFolded() throws Exception {
        session.set("pipeline.global-job-parameters", Folding.ALWAYS + ":true");
        try (SteppedJob job = new SteppedJob(session, TABLE)) {
            PlannedQuery query = job.add(BY_MINUTE);
            job.start().send("a", ROWS.subList(0, 20), 3, DELAY).finish();
            assertThat(query.changes()).hasSize(1);
        }
    }

    /** The first Top-N closes its keys, and the second checks their range. */
    @ParameterizedTest
    @ValueSource(strings = {"id", "v"})
    void aTemporalJoinSeesEveryVersionOfATopN(String key) throws Exception {
        List<Row> rows =
                IntStream.range(0, 1_500)
                        .mapToObj(n -> Row.of(n / 50L, n / 50, "", START.plusSeconds(n), n))
                        .toList();
        session.create(TABLE.holding(rows))
                .execute(
                        "CREATE VIEW latest AS SELECT * FROM (SELECT %1$s, n, ts, ROW_NUMBER() OVER (PARTITION BY %1$s ORDER BY n DESC) AS place FROM a) WHERE place <= 2"
                                .formatted(key));
        String query =
                "SELECT p.n - q.n FROM (SELECT *, CAST(SIGN(n + 1) AS BIGINT) AS k FROM a) p JOIN latest FOR SYSTEM_TIME AS OF p.ts q ON p.%1$s = q.%1$s AND p.k = q.place"
                        .formatted(key);
        assertThat(session.explain(query))
                .contains(key.equals("id") ? "ClosingAggregate" : "DeclarationCheck");
        // Each row finds itself.
        assertThat(session.run(query).rows().values()).containsExactly(rows.size());

        session.execute("CREATE TABLE sink (n INT) WITH ('connector' = 'blackhole')");
        String plan =
                session.environment().compilePlanSql("INSERT INTO sink " + query).asJsonString();
        assertThat(session.environment().loadPlan(PlanReference.fromJsonString(plan)).explain())
                .contains("EveryChange");
    }

    /** That mode forgets a key's state as soon as another key is selected. */
    @Test
    void nothingIsFoldedInBatchExecution() throws Exception {
        var tables = session.create(TABLE).environment();
        String query = "SELECT v, COUNT(*), COLLECT(s) FROM a GROUP BY v";
        var changes = tables.toChangelogStream(tables.sqlQuery(query));
        session.streams().setRuntimeMode(RuntimeExecutionMode.BATCH);
        assertThat(changes.executeAndCollect(2 * SIZE)).hasSize(2 * SIZE - 31);
    }

    @Test
    void aTimerEndsTheLastBatch() throws Exception {
        session.set("weir.flush-interval", "2 s");
        int groups = expected(BY_MINUTE).size();
        try (SteppedJob job = new SteppedJob(session, TABLE)) {
            PlannedQuery query = job.add(BY_MINUTE);
            job.start().send("a", ROWS, 3, DELAY).watermark("a", START.plusDays(1));
            // Groups close only after their batch, and their results precede the barrier.
            job.await(() -> query.metric("numGroupsClosed") == groups).settle();
            assertThat(query.answer().rows()).isEqualTo(expected(BY_MINUTE));
        }
    }

    @Test
    void aRowIsLateWhileItsWatermarkWaitsForABatch() throws Exception {
        try (SteppedJob job = new SteppedJob(session, TABLE)) {
            job.add(BY_MINUTE);
            job.start().send("a", ROWS, 3, DELAY);
            assertThatThrownBy(() -> job.send("a", ROWS.get(SIZE - 2_000)).settle())
                    .hasStackTraceContaining("weir.late-rows");
        }
    }
}
