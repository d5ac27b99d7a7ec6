package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.DuckDb;
import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** Sums over a join whose partial sums for each stream are far larger than the answer. */
class RegroupedSumsITCase {
    private static final double INFINITY = Double.POSITIVE_INFINITY;
    private static final String JOIN = " FROM s JOIN t ON s.k = t.k GROUP BY s.k";

    private final List<Row> left = new ArrayList<>();
    private final List<Row> right = new ArrayList<>();

    /** Each pair's value and each sum of them is a double, so every order gives the same. */
    @Test
    void nearlyEqualDoublesLoseNoDigit() throws Exception {
        Random random = new Random(1);
        double[] bases = {1e9, 1.7e12, 4e15, -3e14};
        for (int i = 0; i < 64; i++) {
            int k = i % bases.length;
            left.add(Row.of(k, i == 7 ? null : bases[k] + random.nextInt(20) / 2.0));
            right.add(Row.of(k, bases[k] + random.nextInt(20)));
        }
        String query =
                "SELECT s.k, SUM(s.v - t.v), SUM((s.v - t.v) * (s.v - t.v)), SUM((s.v - t.v - 3) *"
                        + " (t.v - s.v) * 4), SUM(CASE WHEN s.k > 1 THEN s.v - t.v ELSE t.v - s.v"
                        + " END), AVG(s.v - t.v)"
                        + JOIN;
        try (DuckDb oracle = new DuckDb(tables("DOUBLE"))) {
            assertThat(rewritten("DOUBLE", query)).isEqualTo(oracle.answer(query).rows());
        }
        String spread = "SELECT s.k, VAR_POP(s.v - t.v), STDDEV_SAMP(s.v - t.v)" + JOIN;
        assertThat(rewritten("DOUBLE", spread)).isEqualTo(onFlink("DOUBLE", spread));
    }

    @Test
    void onlyRealInfinitiesAndNaNsShow() throws Exception {
        group(1, List.of(1e308, 1e308), List.of(1e308, 1e308));
        group(2, List.of(INFINITY, 1.0), List.of(2.0, 0.0, -1.0));
        group(3, List.of(INFINITY, 1.0), List.of(INFINITY, 2.0));
        group(4, List.of(INFINITY, -INFINITY), List.of(2.0));
        group(5, List.of(INFINITY), List.of(-INFINITY));
        group(6, List.of(Double.NaN, 1.0), List.of(1.0));
        group(7, List.of(1e308), List.of(-1e308));
        assertThat(
                        rewritten(
                                "DOUBLE",
                                "SELECT s.k, SUM(s.v - t.v), SUM((s.v - t.v) * (s.v - t.v))"
                                        + JOIN))
                .containsOnlyKeys(
                        "1|0|0",
                        "2|Infinity|Infinity",
                        "3|NaN|NaN",
                        "4|NaN|Infinity",
                        "5|Infinity|Infinity",
                        "6|NaN|NaN",
                        "7|Infinity|Infinity");
    }

    @Test
    void floatsAreRegroupedWithoutLosingDigits() throws Exception {
        group(1, List.of(16_777_216f, 16_777_215f, 16_777_213f), List.of(16_777_214f, 16_777_211f));
        String query = "SELECT s.k, SUM(s.v - t.v), AVG((s.v - t.v) * (s.v - t.v))" + JOIN;
        assertThat(rewritten("FLOAT", query)).isEqualTo(onFlink("FLOAT", query));
        String inDoubles = "SELECT s.k, SUM(CAST(s.v - t.v AS DOUBLE))" + JOIN;
        assertThat(rewritten("FLOAT", inDoubles)).isEqualTo(onFlink("FLOAT", inDoubles));
    }

    @Test
    void decimalsOverflowOnlyIfTheAnswerDoes() throws Exception {
        BigDecimal large = new BigDecimal("9999999999999000.01");
        for (int i = 0; i < 40; i++) {
            left.add(Row.of(1, large.add(BigDecimal.valueOf(7L * i, 2))));
            right.add(Row.of(1, large.subtract(BigDecimal.valueOf(i))));
        }
        String query =
                "SELECT s.k, SUM((s.v - t.v) * (s.v - t.v)), SUM(s.v - t.v + 5), AVG(s.v - t.v),"
                        + " SUM((s.v - t.v) * 0.125 - s.k), SUM(s.v)"
                        + JOIN;
        assertThat(rewritten("DECIMAL(18, 2)", query)).isEqualTo(onFlink("DECIMAL(18, 2)", query));
    }

    @Test
    void integersWrapAroundAsFlinksDo() throws Exception {
        group(1, List.of(Long.MAX_VALUE, 1L << 62, -7L), List.of(Long.MIN_VALUE + 1, 3L));
        String query = "SELECT s.k, SUM((s.v - t.v) * (s.v + 5)), AVG(s.v * t.v)" + JOIN;
        assertThat(rewritten("BIGINT", query)).isEqualTo(onFlink("BIGINT", query));
    }

    @Test
    void aCompiledPlanKeepsItsExactSteps() {
        TableEnvironment environment =
                session("DOUBLE")
                        .execute("CREATE TABLE sums (v DOUBLE) WITH ('connector' = 'blackhole')")
                        .environment();
        String plan =
                environment
                        .compilePlanSql(
                                "INSERT INTO sums SELECT SUM((s.v - t.v) * (s.v - t.v))" + JOIN)
                        .asJsonString();
        assertThat(environment.loadPlan(PlanReference.fromJsonString(plan)).explain())
                .contains("SynopsisJoin", "ExactProduct", "CrossTerm", "ExactTotal");
    }

    private void group(int key, List<?> ofLeft, List<?> ofRight) {
        ofLeft.forEach(value -> left.add(Row.of(key, value)));
        ofRight.forEach(value -> right.add(Row.of(key, value)));
    }

    private List<TestTable> tables(String type) {
        return List.of(
                TestTable.of("s", "k INT, v " + type).holding(left),
                TestTable.of("t", "k INT, v " + type).holding(right));
    }

    private Session session(String type) {
        return new Session().create(tables(type));
    }

    private Map<String, Integer> rewritten(String type, String query) throws Exception {
        Session session = session(type);
        assertThat(session.explain(query)).contains("SynopsisJoin(").doesNotContain(" Join(");
        return session.run(query).rows();
    }

    private Map<String, Integer> onFlink(String type, String query) throws Exception {
        return session(type).set("weir.mode", "off").run(query).rows();
    }
}
