package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Flink runs a view once for all its readers, who therefore see the same random values. */
class SharedResultsTest {
    private static final String PLAIN = "SELECT sk, id, d FROM keyed";
    private static final String JOINED =
            "SELECT k.sk, k.id, k.d FROM keyed k JOIN tills t ON k.id = t.id AND k.d = CAST(t.ts AS"
                    + " DATE)";

    private static final String BY_ID =
            "SELECT k.sk, t.id, k.d FROM keyed k JOIN tills t ON k.id = t.id";

    private final Session session = new Session().set("weir.late-rows", "fail");

    @BeforeEach
    void createTables() {
        for (String name : List.of("carts", "tills", "shops")) {
            session.create(
                    TestTable.of(name, "id INT, ts TIMESTAMP(3)")
                            .with("WATERMARK FOR ts AS ts, pt AS PROCTIME()"));
        }
        session.create(TestTable.of("labels", "id INT, label STRING"));
        for (String name : List.of("one_sink", "other_sink")) {
            session.create(
                    TestTable.of(name, "sk STRING, id INT, d DATE"), "'changes' = 'retract'");
        }
    }

    private void createView(String query) {
        session.execute("CREATE TEMPORARY VIEW keyed AS " + query);
    }

    private static List<String> together(String first, String second) {
        String set =
                "EXECUTE STATEMENT SET BEGIN INSERT INTO one_sink %s; INSERT INTO other_sink %s;"
                        + " END";
        return List.of(
                first + " UNION ALL " + second,
                set.formatted(first, second),
                set.formatted(second, first));
    }

    /** Returns the plan. */
    private String assertRunsOnce(String node, String statement) {
        String plan = session.set("weir.mode", "rewrite").explain(statement);
        String running = plan.substring(plan.indexOf("== Optimized Execution Plan =="));
        assertThat(running.lines())
                .as(running)
                .filteredOn(line -> line.contains(node) && !line.contains("reason="))
                .hasSize(1);
        return plan;
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    UUID() | false | SELECT UUID() AS sk, id, CAST(ts AS DATE) AS d FROM carts
                    UUID() | true  | SELECT UUID() AS sk, id, CAST(ts AS DATE) AS d FROM carts
                    RAND() | false | SELECT CAST(id AS STRING) AS sk, id, CAST(ts AS DATE) AS d FROM carts WHERE RAND() < 0.5
                    """)
    void timeIsNotAddedToASharedCalc(String function, String sharesBlocks, String view) {
        session.set("table.optimizer.reuse-optimize-block-with-digest-enabled", sharesBlocks);
        createView(view);
        together(PLAIN, JOINED).forEach(statement -> assertRunsOnce(function, statement));
    }

    @Test
    void calcWithOneReaderStillGivesItsTime() {
        createView("SELECT UUID() AS sk, id, CAST(ts AS DATE) AS d FROM carts");
        session.explain(together(PLAIN, JOINED).get(1));
        assertThat(session.explain(JOINED)).contains("SlidingJoin(");
        assertThat(
                        session.explain(
                                together("SELECT 'x', id, CAST(ts AS DATE) FROM shops", JOINED)
                                        .get(1)))
                .contains("SlidingJoin(");
    }

    @Test
    void fallbackAppliesBelowASharedCalcForAllReadersOrForNone() {
        session.set("weir.fallback.window", "1 h");
        createView(
                "SELECT UUID() AS sk, c.id, CAST(s.ts AS DATE) AS d FROM carts c JOIN shops s ON"
                        + " c.id = s.id");
        String windowed = "SlidingJoin(joinType=[InnerJoin], where=[carts.id = shops.id]";
        String outer = "SELECT k.sk, t.id, k.d FROM tills t LEFT JOIN keyed k ON k.id = t.id";
        for (String statement : together(BY_ID, outer)) {
            assertThat(assertRunsOnce("UUID()", statement)).doesNotContain(windowed);
        }
        for (String statement : together(BY_ID, JOINED)) {
            assertThat(assertRunsOnce("UUID()", statement)).contains(windowed);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    UUID()      | SELECT UUID() AS sk, id, CAST(ts AS TIMESTAMP(3)) AS ts FROM carts
                    LookupJoin( | SELECT s.label AS sk, c.id, CAST(c.ts AS TIMESTAMP(3)) AS ts FROM carts c JOIN labels FOR SYSTEM_TIME AS OF c.pt s ON c.id = s.id
                    """)
    void readerThatNeedsWatermarksDoesNotGetItsOwnMiniBatches(String node, String view) {
        session.set("table.exec.mini-batch.enabled", "true")
                .set("table.exec.mini-batch.allow-latency", "1 s")
                .set("table.exec.mini-batch.size", "1000");
        createView(view);
        for (String statement :
                together(
                        "SELECT k.sk, k.id, CAST(k.ts AS DATE) FROM keyed k JOIN shops s ON k.id ="
                                + " s.id",
                        "SELECT k.sk, k.id, CAST(k.ts AS DATE) FROM keyed k JOIN tills t ON k.id ="
                                + " t.id AND t.ts BETWEEN k.ts AND k.ts + INTERVAL '1' HOUR")) {
            assertThat(assertRunsOnce(node, statement)).contains("SlidingJoin(");
        }
    }
}
