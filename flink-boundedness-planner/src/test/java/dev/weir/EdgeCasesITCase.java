package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** Inputs on which a natural rewrite would differ from the query's answer. */
class EdgeCasesITCase {

    private static final LocalDateTime NOON = LocalDateTime.of(2020, 1, 1, 12, 0);

    private final Session session =
            new Session()
                    .create(TestTable.of("t", "n INT, f DOUBLE", Row.of(0, 2.0), Row.of(0, -1.0)));

    @Test
    void sumThatWrapsAroundStillMatches() throws Exception {
        session.create(TestTable.of("s", "a INT", Row.of(Integer.MAX_VALUE), Row.of(3)));
        assertThat(rewritten("SELECT DISTINCT a FROM s, t WHERE a > 0 AND a + 5 < n AND n < 9"))
                .isEqualTo(Map.of("2147483647", 1));
    }

    @Test
    void hourBeforeTheEpochIsKept() throws Exception {
        session.create(
                TestTable.of(
                        "s", "ts TIMESTAMP(3)", Row.of(LocalDateTime.of(1969, 12, 31, 21, 0))));
        assertThat(rewritten("SELECT DISTINCT HOUR(ts) FROM s, t"))
                .isEqualTo(session.set("weir.mode", "off").run("SELECT HOUR(ts) FROM s").rows());
    }

    @Test
    void timestampWithMoreDigitsThanItsTypeIsKept() throws Exception {
        session.create(
                TestTable.of("s", "b BOOLEAN, ts TIMESTAMP(0)", Row.of(true, NOON.plusNanos(500))));
        assertThat(
                        rewritten(
                                "SELECT DISTINCT b, ts FROM s, t WHERE ts > TIMESTAMP '2020-01-01"
                                        + " 12:00:00' AND ts < TIMESTAMP '2020-01-01 12:00:01'"))
                .hasSize(1);
    }

    @Test
    void instantsAtTheEndsOfTheirRangeKeepEveryDigit() throws Exception {
        Instant last = Instant.parse("9999-12-31T23:59:59.999999999Z");
        session.create(
                TestTable.of(
                        "s",
                        "id INT, at9 TIMESTAMP_LTZ(9)",
                        Row.of(0, last),
                        Row.of(0, last.minusNanos(1)),
                        Row.of(0, Instant.parse("0001-01-01T00:00:00.000000001Z"))));
        assertThat(
                        rewritten(
                                "SELECT MIN(at9), MAX(at9) FROM s, t WHERE id = n AND id BETWEEN 0"
                                        + " AND 1"))
                .containsOnlyKeys("0001-01-01T00:00:00.000000001Z|" + last);
    }

    @Test
    void infinityTimesMixedSignsIsNotANumber() throws Exception {
        session.create(TestTable.of("s", "g DOUBLE", Row.of(Double.POSITIVE_INFINITY)));
        assertThat(rewritten("SELECT SUM(g * f) FROM s, t")).containsOnlyKeys("NaN");
    }

    @Test
    void rowThatJoinsNothingIsNotDividedBy() throws Exception {
        session.create(
                TestTable.of("s", "id INT, d TINYINT", Row.of(0, (byte) 5), Row.of(1, (byte) 0)));
        assertThat(rewritten("SELECT SUM(100 / d) FROM s, t WHERE id = n")).containsOnlyKeys("40");
    }

    @Test
    void productWithAnEmptyTableIsEmpty() throws Exception {
        session.create(TestTable.of("s", "a INT"));
        assertThat(rewritten("SELECT DISTINCT n FROM t, s")).isEmpty();
        assertThat(rewritten("SELECT COUNT(*) FROM t, s")).isEmpty();
    }

    @Test
    void equalityOfEventTimeAndPlainTimeLosesNoRow() throws Exception {
        Row[] rows =
                IntStream.range(0, 50)
                        .mapToObj(i -> Row.of(NOON.plusHours(i), NOON))
                        .toArray(Row[]::new);
        session.create(
                        TestTable.of("d", "ts TIMESTAMP(3), planned TIMESTAMP(3)", rows)
                                .with("WATERMARK FOR ts AS ts"))
                .create(
                        TestTable.of("w", "ts TIMESTAMP(3), planned TIMESTAMP(3)", rows)
                                .with("WATERMARK FOR ts AS ts"));
        String query = "SELECT d.ts FROM d JOIN w ON w.ts = d.planned";
        assertThat(session.explain(query)).doesNotContain("IntervalJoin");
        assertThat(session.run(query).rows()).hasSize(50);
    }

    @Test
    void aggregateSendsOneUpdatePerGroupAndFlush() throws Exception {
        session.create(
                        TestTable.of(
                                "s",
                                "a INT",
                                IntStream.range(0, 500).mapToObj(Row::of).toArray(Row[]::new)))
                .set("weir.flush-interval", "1 h");
        var answer = session.run("SELECT COUNT(*) FROM s, t WHERE a > n AND a BETWEEN 0 AND 499");
        assertThat(answer.rows()).containsOnlyKeys("998");
        assertThat(answer.isInsertOnly()).isTrue();
    }

    @Test
    void windowAboveADistinctKeepsItsRows() throws Exception {
        Row[] rows =
                IntStream.range(0, 3)
                        .mapToObj(i -> Row.of(NOON.plusSeconds(10L * i)))
                        .toArray(Row[]::new);
        session.create(TestTable.of("s", "ts TIMESTAMP(3)", rows).with("WATERMARK FOR ts AS ts"))
                .execute(
                        "CREATE VIEW d AS SELECT DISTINCT ts FROM s WHERE ts BETWEEN TIMESTAMP"
                                + " '2020-01-01 12:00:00' AND TIMESTAMP '2020-01-01 12:01:00'");
        assertThat(
                        session.run(
                                        "SELECT COUNT(*) FROM d GROUP BY TUMBLE(ts, INTERVAL '10'"
                                                + " SECOND)")
                                .rows())
                .isEqualTo(Map.of("1", 3));
        assertThat(session.run("SELECT * FROM d").rows()).hasSize(3);
    }

    @Test
    void fieldOfANullRowIsNull() throws Exception {
        session.create(
                TestTable.of(
                        "s", "r ROW<x INT NOT NULL>", Row.of(Row.of(5)), Row.of((Object) null)));
        assertThat(rewritten("SELECT MIN(s.r.x), SUM(s.r.x), COUNT(s.r.x) FROM s, t"))
                .containsOnlyKeys("5|10|2");
    }

    @Test
    void functionThatCanFailDoesNotSeeRowsThatJoinNothing() throws Exception {
        session.create(
                TestTable.of(
                        "s",
                        "id INT, ts TIMESTAMP(3), style STRING",
                        Row.of(0, NOON, "yyyy"),
                        Row.of(1, NOON, "n/a-bad")));
        assertThat(
                        session.run("SELECT DISTINCT DATE_FORMAT(ts, style) FROM s, t WHERE id = n")
                                .rows())
                .containsOnlyKeys("2020");
    }

    private Map<String, Integer> rewritten(String query) throws Exception {
        assertThat(session.explain(query)).contains("SynopsisJoin(").doesNotContain(" Join(");
        return session.run(query).rows();
    }
}
