package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** Flink plans an operator by what it is told of its input's row kinds, keys and times. */
class NodesBelowOperatorsITCase {
    private static final LocalDateTime START = LocalDateTime.of(2024, 1, 1, 0, 0);
    private static final String COLUMNS = "k INT NOT NULL, n INT NOT NULL, v INT, ts TIMESTAMP(3)";
    private static final TestTable ORDERS =
            TestTable.of("o", COLUMNS)
                    .with("WATERMARK FOR ts AS ts, PRIMARY KEY (k) NOT ENFORCED")
                    .holding(
                            IntStream.range(0, 24)
                                    .mapToObj(i -> row(i, i % 3, i % 5, 10 * i))
                                    .toList());
    private static final TestTable LINES =
            TestTable.of("l", COLUMNS)
                    .with("WATERMARK FOR ts AS ts, PRIMARY KEY (k, n) NOT ENFORCED")
                    .holding(
                            IntStream.range(0, 40)
                                    .mapToObj(i -> row(i / 2, i, i % 7, 7 * i))
                                    .toList());
    private static final TestTable NOTES =
            TestTable.of(
                    "m", "k INT, w INT", Row.of(1, 7), Row.of(1, 8), Row.of(4, 9), Row.of(22, 1));

    private static final String BAND =
            "l.k = o.k AND l.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE";

    /** Each returns k and v, from a node of Weir's. */
    private static final List<String> NODES =
            List.of(
                    "SELECT k, v FROM o WHERE EXISTS (SELECT 1 FROM l WHERE l.k = o.k AND l.v >"
                            + " o.v)",
                    "SELECT k, v FROM o WHERE EXISTS (SELECT 1 FROM l WHERE " + BAND + ")",
                    "SELECT k, v FROM o WHERE NOT EXISTS (SELECT 1 FROM l WHERE " + BAND + ")",
                    "SELECT o.k, l.v FROM o FULL JOIN l ON " + BAND,
                    "SELECT DISTINCT o.k, l.v FROM o, l WHERE o.k = l.k AND o.n < l.n",
                    "SELECT k, v FROM (SELECT DISTINCT k, v, FLOOR(ts TO HOUR) FROM l)");

    private static final List<String> ABOVE =
            List.of(
                    "SELECT x.k, x.v, m.w FROM (%s) x LEFT JOIN m ON x.k = m.k",
                    "SELECT top, COUNT(*) FROM (SELECT k, MAX(v) AS top FROM (%s) x GROUP BY k) y"
                            + " GROUP BY top",
                    "SELECT v, c FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY c DESC, v) AS place"
                        + " FROM (SELECT v, COUNT(*) AS c FROM (%s) x WHERE v >= 0 GROUP BY v) y) z"
                        + " WHERE place <= 2");

    private final Session session = new Session().set("weir.late-rows", "fail");

    private static Row row(int key, int number, int value, int minutes) {
        return Row.of(key, number, value, START.plusMinutes(minutes));
    }

    private static String inDuckDb(String query) {
        return query.replace("FLOOR(ts TO HOUR)", "date_trunc('hour', ts)");
    }

    @Test
    void operatorsAboveGiveTheAnswerOfSql() throws Exception {
        Map<String, String> queries = new LinkedHashMap<>();
        // An EXISTS without a band stays Flink's below an aggregate.
        queries.put(ABOVE.get(0).formatted(NODES.get(0)), ABOVE.get(0).formatted(NODES.get(0)));
        for (String node : NODES.subList(1, NODES.size())) {
            ABOVE.forEach(
                    above -> queries.put(above.formatted(node), inDuckDb(above.formatted(node))));
        }
        String timed = "(SELECT o.n, o.ts, l.v FROM o LEFT JOIN l ON " + BAND + ") x";
        String over =
                "SELECT n, SUM(v) OVER (PARTITION BY n ORDER BY ts RANGE BETWEEN INTERVAL '1' HOUR"
                        + " PRECEDING AND CURRENT ROW) FROM "
                        + timed;
        queries.put(over, over);
        queries.put(
                "SELECT COUNT(*), SUM(v) FROM " + timed + " GROUP BY TUMBLE(ts, INTERVAL '1' HOUR)",
                "SELECT COUNT(*), SUM(v) FROM " + timed + " GROUP BY date_trunc('hour', ts)");
        try (SteppedJob job = new SteppedJob(session, ORDERS, LINES, NOTES);
                DuckDb oracle = new DuckDb(List.of(ORDERS, LINES, NOTES))) {
            Map<String, PlannedQuery> planned = new LinkedHashMap<>();
            queries.keySet().forEach(query -> planned.put(query, job.add(query)));
            job.start()
                    .send("m", NOTES.rows().toArray(Row[]::new))
                    .send("o", ORDERS.rows(), 3, Duration.ofSeconds(1))
                    .send("l", LINES.rows(), 3, Duration.ofSeconds(1))
                    .finish();
            for (String query : queries.keySet()) {
                assertThat(planned.get(query).operators()).as(query).isNotEmpty();
                assertThat(planned.get(query).answer().rows())
                        .as(query)
                        .isNotEmpty()
                        .isEqualTo(oracle.answer(queries.get(query)).rows());
            }
        }
    }

    @Test
    void semiAndAntiJoinsHaveKeysOnlyInTheirOwnRow() {
        session.create(List.of(ORDERS, LINES, NOTES))
                .create(
                        TestTable.of("by_key", "k INT, v INT").with("PRIMARY KEY (k) NOT ENFORCED"),
                        "'changes' = 'upsert'")
                .create(TestTable.of("changes", "k INT, v INT, w INT"), "'changes' = 'retract'")
                .set("table.optimizer.reuse-optimize-block-with-digest-enabled", "true")
                .set("table.optimizer.non-deterministic-update.strategy", "TRY_RESOLVE");
        for (String node : NODES.subList(0, 3)) {
            String plan =
                    session.explain(
                            "EXECUTE STATEMENT SET BEGIN INSERT INTO by_key %s; INSERT INTO changes %s; END"
                                    .formatted(node, ABOVE.get(0).formatted(node)));
            assertThat(plan).contains("SlidingJoin(").doesNotContain("upsertMaterialize");
        }
    }

    @Test
    void everyRowHasAProcessingTime() throws Exception {
        session.create(NOTES.with("pt AS PROCTIME()"));
        String query =
                "SELECT k, COUNT(pt) OVER (PARTITION BY k ORDER BY pt ROWS 1 PRECEDING) FROM m";
        assertThat(session.explain(query)).contains("SlidingAggregate(");
        assertThat(session.run(query).rows()).containsOnlyKeys("1|1", "1|2", "4|1", "22|1");
    }

    @Test
    void processingTimeIsNoKeyAndNoConditionOfWeirs() {
        session.create(NOTES.with("pt AS PROCTIME()"))
                .create(ORDERS.with("pt AS PROCTIME(), WATERMARK FOR ts AS ts"))
                .create(LINES.with("pt AS PROCTIME(), WATERMARK FOR ts AS ts"));
        for (String query :
                List.of(
                        "SELECT COUNT(w) OVER (PARTITION BY pt ORDER BY pt ROWS 1 PRECEDING) FROM"
                                + " m",
                        "SELECT MAX(pt) OVER (PARTITION BY k ORDER BY pt ROWS 1 PRECEDING) FROM m",
                        "SELECT o.k, COUNT(l.pt), MAX(l.pt) FROM o, l WHERE o.k = l.k GROUP BY o.k",
                        "SELECT o.k FROM o, l WHERE "
                                + BAND
                                + " AND CAST(o.pt AS DATE) = CAST(l.pt AS DATE)")) {
            assertThat(session.explain(query))
                    .as(query)
                    .doesNotContain("SlidingAggregate(", "SynopsisJoin(");
        }
    }
}
