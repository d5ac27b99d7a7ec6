package dev.weir.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.DuckDb;
import dev.weir.testing.TestTable;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

/**
 * A query whose state must last. Every test of this package runs all of them.
 *
 * @param name also the folder of its fixtures
 * @param options SET statements
 * @param oracleQuery what DuckDB must be asked for the same answer
 * @param isLossy whether it returns only a part of that answer
 */
record Scenario(
        String name,
        String operator,
        String options,
        String query,
        String oracleQuery,
        boolean isLossy) {

    static final int ROWS = 600;

    /** The fixtures hold the first half of these rows, so they must not change. */
    static final List<TestTable> TABLES = List.of(table("s", 1), table("t", 2));

    /** The same rows with more types. A query reads two tables in all. */
    static final List<TestTable> ALL_TABLES =
            Stream.concat(TABLES.stream(), TABLES.stream().map(Scenario::widened)).toList();

    /** The most rows that a lossy scenario may hold. */
    static final int CAP = 100;

    private static final String ON_TIME = "SET 'weir.late-rows' = 'fail';";
    private static final String PAIRS = "SELECT s.id, t.id FROM s JOIN t ON s.k = t.k";
    private static final String BOTH =
            "(SELECT *, 0 AS side FROM s UNION ALL SELECT *, 1 AS side FROM t) u";
    private static final String BAND =
            " AND t.ts BETWEEN s.ts - INTERVAL '40' SECOND AND s.ts + INTERVAL '40' SECOND";

    static List<Scenario> all() {
        return Stream.of(synopses(), slidingJoins(), aggregates()).flatMap(List::stream).toList();
    }

    private static List<Scenario> synopses() {
        return List.of(
                synopsis(
                        "synopsis-counts",
                        "SELECT s.k FROM s, t WHERE s.k = t.k AND s.k BETWEEN 0 AND 49"),
                synopsis(
                        "synopsis-two-passes",
                        "SELECT DISTINCT s.g, t.g FROM s, t WHERE s.k = t.k AND s.v > t.v + 600 AND"
                            + " s.k BETWEEN 0 AND 49 AND s.g BETWEEN 0 AND 19 AND t.g BETWEEN 0 AND"
                            + " 19"),
                new Scenario(
                        "synopsis-totals",
                        "SynopsisJoin",
                        "",
                        totalsBy("TRIPWIRE(s.g, t.g)"),
                        totalsBy("s.g + t.g"),
                        false));
    }

    private static List<Scenario> slidingJoins() {
        return List.of(
                sliding("sliding-band", ON_TIME, PAIRS + BAND),
                sliding("sliding-outer", ON_TIME, (PAIRS + BAND).replace("JOIN", "FULL JOIN")),
                sliding(
                        "sliding-anti",
                        ON_TIME,
                        "SELECT s.id FROM s WHERE NOT EXISTS (SELECT 1 FROM t WHERE s.k = t.k"
                                + BAND
                                + ")"),
                new Scenario(
                        "sliding-window",
                        "SlidingJoin",
                        "SET 'weir.fallback.window' = '40 s';",
                        PAIRS,
                        PAIRS + BAND,
                        false),
                sliding(
                        "sliding-references",
                        ON_TIME
                                + "SET 'weir.tables.s.unique' = 'id'; SET"
                                + " 'weir.tables.t.fields.id.clustered-within' = '1 s'; SET"
                                + " 'weir.tables.t.references.s.columns' = 'id'; SET"
                                + " 'weir.tables.t.references.s.max-before' = '5 s'; SET"
                                + " 'weir.tables.t.references.s.max-after' = '40 s';",
                        "SELECT s.v, t.v FROM s JOIN t ON s.id = t.id"),
                sliding(
                        "sliding-ordered",
                        ON_TIME
                                + "SET 'weir.tables.s.fields.id.ordered-within' = '0'; SET"
                                + " 'weir.tables.t.fields.id.ordered-within' = '0';",
                        PAIRS + " AND t.id BETWEEN s.id - 40 AND s.id + 40"),
                sliding(
                        "sliding-witness",
                        "",
                        "SELECT s.id FROM s WHERE EXISTS (SELECT 1 FROM t WHERE s.k = t.k AND t.v >"
                                + " s.v)"),
                sliding("sliding-rows", "SET 'weir.fallback.window' = '9000 rows';", PAIRS),
                sliding("sliding-cap-not-reached", "SET 'weir.fallback.max-rows' = '9000';", PAIRS),
                new Scenario(
                        "sliding-cap",
                        "SlidingJoin",
                        "SET 'weir.fallback.max-rows' = '" + CAP + "';",
                        PAIRS,
                        PAIRS,
                        true));
    }

    private static List<Scenario> aggregates() {
        return List.of(
                over(
                        "over-range",
                        "RANGE BETWEEN INTERVAL '90' SECOND PRECEDING AND INTERVAL '30' SECOND"
                                + " FOLLOWING"),
                over("over-rows", "ROWS BETWEEN 20 PRECEDING AND 2 FOLLOWING"),
                closing(
                        "closing-minutes",
                        "",
                        "SELECT minute_start, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY"
                            + " minute_start ORDER BY n DESC, side) AS place FROM (SELECT FLOOR(ts"
                            + " TO MINUTE) AS minute_start, side, COUNT(DISTINCT k) + MAX(v) AS n"
                            + " FROM "
                                + BOTH
                                + " GROUP BY FLOOR(ts TO MINUTE), side)) WHERE place = 1"),
                closing(
                        "closing-ids",
                        "SET 'weir.tables.s.unique' = 'id';",
                        "SELECT s.id, COUNT(*), SUM(t.v) FROM s JOIN t ON s.k = t.k"
                                + BAND
                                + " GROUP BY s.id"));
    }

    static Scenario named(String name) {
        return all().stream().filter(s -> s.name.equals(name)).findFirst().orElseThrow();
    }

    /** Asserts that these are the rows that the query must return. */
    void verify(Map<String, Integer> rows) throws SQLException {
        try (DuckDb oracle = new DuckDb(query.contains("wide_") ? ALL_TABLES : TABLES)) {
            Map<String, Integer> expected = oracle.answer(oracleQuery).rows();
            assertThat(rows).isNotEmpty();
            if (isLossy) {
                assertThat(rows).hasSizeLessThan(expected.size());
                rows.forEach(
                        (row, times) ->
                                assertThat(times)
                                        .as(row)
                                        .isBetween(1, expected.getOrDefault(row, 0)));
            } else {
                assertThat(rows).isEqualTo(expected);
            }
        }
    }

    /** The same scenario after an edit to its query or its options. */
    Scenario replacing(String text, String replacement) {
        assertThat(options + query).contains(text);
        return new Scenario(
                name,
                operator,
                options.replace(text, replacement),
                query.replace(text, replacement),
                oracleQuery.replace(text, replacement),
                isLossy);
    }

    @Override
    public String toString() {
        return name;
    }

    private static Scenario synopsis(String name, String query) {
        return new Scenario(name, "SynopsisJoin", "", query, query, false);
    }

    private static Scenario sliding(String name, String options, String query) {
        return new Scenario(name, "SlidingJoin", options, query, query, false);
    }

    private static Scenario over(String name, String frame) {
        String query =
                "SELECT id, COUNT(*) OVER w, SUM(v) OVER w, MAX(v) OVER w, SUM(v * 0.25e0) OVER w"
                        + " FROM "
                        + BOTH
                        + " WINDOW w AS (PARTITION BY side, MOD(g, 5) ORDER BY ts "
                        + frame
                        + ")";
        return new Scenario(name, "SlidingAggregate", "", query, query, false);
    }

    private static Scenario closing(String name, String options, String query) {
        return new Scenario(
                name,
                "ClosingAggregate",
                ON_TIME + options,
                query,
                query.replace("FLOOR(ts TO MINUTE)", "date_trunc('minute', ts)"),
                false);
    }

    private static String totalsBy(String group) {
        return "SELECT %s, COUNT(*), SUM(s.v * t.v), MAX(t.v) FROM s, t WHERE s.k = t.k AND s.g BETWEEN 0 AND 19 AND t.g BETWEEN 0 AND 19 GROUP BY %1$s"
                .formatted(group);
    }

    private static TestTable widened(TestTable table) {
        String columns = ", f FLOAT, d DOUBLE, due TIMESTAMP(3), fine TIMESTAMP(6)";
        return new TestTable(
                "wide_" + table.name(),
                List.of((String.join(", ", table.columns()) + columns).split(", ")),
                table.extra(),
                table.rows().stream().map(Scenario::widened).toList());
    }

    private static Row widened(Row row) {
        long v = row.<Long>getFieldAs(3);
        LocalDateTime due = LocalDateTime.of(2024, 1, 1, 0, 0).plusSeconds(v % 40);
        return Row.join(row, Row.of(v % 16 / 4f, v / 8d, due, due.plusNanos(v % 3 * 1_000)));
    }

    /** One row a second, in order. */
    private static TestTable table(String name, long seed) {
        Random random = new Random(seed);
        LocalDateTime start = LocalDateTime.of(2024, 1, 1, 0, 0);
        return TestTable.of(name, "id INT, k INT, g INT, v BIGINT, ts TIMESTAMP(3)")
                .with("WATERMARK FOR ts AS ts - INTERVAL '1' SECOND")
                .holding(
                        IntStream.range(0, ROWS)
                                .mapToObj(
                                        id ->
                                                Row.of(
                                                        id,
                                                        random.nextInt(60),
                                                        random.nextInt(20),
                                                        (long) random.nextInt(1_000),
                                                        start.plusSeconds(id)))
                                .toList());
    }
}
