package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.weir.core.shedding.SheddingPolicy;
import dev.weir.testing.DuckDb;
import dev.weir.testing.Session;
import dev.weir.testing.Shop;
import dev.weir.testing.TestTable;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Windows and caps return part of SQL's answer, and know how much. */
class FallbackITCase {
    private static final List<TestTable> TABLES = Shop.tables(11, 400);
    private static final String JOIN = "SELECT o.id, o.v, p.id, p.v FROM o JOIN p ON o.id = p.id";

    private final Session session =
            new Session().set("pipeline.auto-watermark-interval", "1 ms").create(TABLES);

    @Test
    void eachTableWaitsForItsOwnWindow() throws Exception {
        session.set("weir.tables.o.window", "30 s")
                .set("weir.tables.p.window", "2 s")
                .set("parallelism.default", "2");
        Map<String, Integer> rows = session.run(JOIN).rows();
        assertThat(rows)
                .isEqualTo(
                        answer(
                                JOIN
                                        + " AND p.ts BETWEEN o.ts - INTERVAL 2 SECOND AND o.ts +"
                                        + " INTERVAL 30 SECOND"));
    }

    @Test
    void windowHoldsBetweenAllTablesOfAChain() throws Exception {
        String chain = "SELECT o.v, p.v, s.v FROM o, p, s WHERE o.id = p.id AND p.id = s.id";
        assertThat(session.set("weir.fallback.window", "40 s").run(chain).rows())
                .isEqualTo(
                        answer(
                                chain
                                        + " AND GREATEST(o.ts, p.ts, s.ts) <= LEAST(o.ts, p.ts,"
                                        + " s.ts) + INTERVAL 40 SECOND"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "o LEFT JOIN p ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '9' SECOND",
                "o FULL JOIN p ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '9' SECOND",
                "o LEFT JOIN p ON o.id = p.id AND p.ts BETWEEN o.ts AND o.due"
            })
    void windowAboveAnOuterJoinKeepsPaddedRows(String outer) throws Exception {
        String query =
                "SELECT j.a, j.b, s.v FROM (SELECT o.v AS a, p.v AS b, COALESCE(o.id, p.id) AS id"
                        + " FROM "
                        + outer
                        + ") j JOIN s ON j.id = s.id";
        session.set("weir.late-rows", "fail").set("weir.fallback.window", "1 d");
        assertThat(session.run(query).rows()).isEqualTo(answer(query));
    }

    @Test
    void windowBoundsExists() throws Exception {
        String exists = "SELECT o.id FROM o WHERE EXISTS (SELECT 1 FROM p WHERE p.id = o.id%s)";
        assertThat(session.set("weir.fallback.window", "20 s").run(exists.formatted("")).rows())
                .isEqualTo(
                        answer(
                                exists.formatted(
                                        " AND ABS(epoch_ms(o.ts) - epoch_ms(p.ts)) <= 20000")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"20 s", "150 rows"})
    void windowKnowsItsRecall(String window) throws Exception {
        verifyPart(session.set("weir.fallback.window", window).run(JOIN).rows());
    }

    @ParameterizedTest
    @EnumSource
    void cappedJoinReturnsPartOfTheAnswer(SheddingPolicy policy) throws Exception {
        session.set("weir.fallback.max-rows", "100").set("weir.fallback.policy", policy.name());
        verifyPart(session.run(JOIN).rows());
        assertThat(session.metric("entriesHeld")).isBetween(1L, 100L);
        assertThat(session.metric("numRowsShed")).isPositive();
    }

    @Test
    void capHoldsOverAllSubtasksAndWithoutAnEquality() throws Exception {
        session.set("weir.fallback.max-rows", "50").set("parallelism.default", "3");
        for (String query :
                List.of(JOIN, "SELECT o.id, p.id FROM o JOIN p ON o.v BETWEEN p.v AND p.v + 1")) {
            assertIsPart(session.run(query).rows(), answer(query));
            assertThat(session.metric("entriesHeld")).isBetween(1L, 50L);
        }
    }

    @Test
    void processingTimeWindowJoinsTablesWithoutWatermarks() throws Exception {
        Session plain = new Session().set("weir.fallback.window", "1 h");
        TABLES.forEach(
                table ->
                        plain.create(
                                new TestTable(table.name(), table.columns(), "", table.rows())));
        assertThat(plain.explain(JOIN)).contains("SlidingJoin");
        assertThat(plain.run(JOIN).rows()).isEqualTo(answer(JOIN));
    }

    @Test
    void falseDeclarationFailsTheJobOrIsCounted() throws Exception {
        session.set("weir.late-rows", "fail").set("weir.tables.p.fields.due.max-behind", "1 s");
        String query =
                "SELECT o.v, p.v FROM o JOIN p ON o.k = p.k AND p.due BETWEEN o.ts AND o.due";
        assertThatThrownBy(() -> session.run(query))
                .hasStackTraceContaining("contradicts 'weir.tables.p.fields.due.max-behind'");
        assertThat(session.set("weir.on-violation", "drop").run(query).rows())
                .isEqualTo(answer(query + " AND p.due >= p.ts - INTERVAL 1 SECOND"));
        assertThat(session.metric("numViolations")).isPositive();
    }

    private void verifyPart(Map<String, Integer> rows) throws Exception {
        Map<String, Integer> all = answer(JOIN);
        assertIsPart(rows, all);
        assertThat(session.gauge("estimatedRecall"))
                .isCloseTo(size(rows) / size(all), within(0.03));
    }

    private static void assertIsPart(Map<String, Integer> rows, Map<String, Integer> all) {

        rows.forEach(
                (row, times) -> assertThat(times).as(row).isBetween(1, all.getOrDefault(row, 0)));
    }

    private static double size(Map<String, Integer> rows) {
        return rows.values().stream().mapToInt(Integer::intValue).sum();
    }

    private static Map<String, Integer> answer(String query) throws Exception {
        try (DuckDb oracle = new DuckDb(TABLES)) {
            return oracle.answer(query).rows();
        }
    }
}
