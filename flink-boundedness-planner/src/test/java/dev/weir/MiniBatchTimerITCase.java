package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Mini-batches end by the wall clock, although Weir's nodes keep the true watermarks. */
class MiniBatchTimerITCase {
    private static final LocalDateTime NOON = LocalDateTime.of(2024, 1, 1, 12, 0);
    private static final String PAIRS =
            "FROM o JOIN p ON o.k = p.k AND CAST(o.ts AS DATE) = CAST(p.ts AS DATE)";
    private static final String COUNTS = "SELECT o.k, COUNT(*) " + PAIRS + " GROUP BY o.k";

    private final Session session =
            new Session()
                    .set("weir.late-rows", "fail")
                    .set("table.exec.mini-batch.enabled", "true")
                    .set("table.exec.mini-batch.allow-latency", "200 ms")
                    .set("table.exec.mini-batch.size", "1000")
                    .create(TestTable.of("counts", "k INT, n BIGINT"), "'changes' = 'retract'");

    private static TestTable table(String name) {
        return TestTable.of(name, "k INT, ts TIMESTAMP(3)").with("WATERMARK FOR ts AS ts");
    }

    @Test
    @Timeout(180) // Without a timer, the results never come.
    void resultsComeWithoutAWatermarkOrACheckpoint() throws Exception {
        try (SteppedJob job = new SteppedJob(session, table("o"), table("p"), table("q"))) {
            List<PlannedQuery> queries =
                    List.of(
                            job.add(COUNTS),
                            job.add("SELECT o.k, q.k " + PAIRS + " LEFT JOIN q ON o.k = q.k"),
                            job.add(
                                    "SELECT MAX(k), MAX(n) FROM (SELECT k, CAST(ts AS DATE),"
                                        + " COUNT(*) AS n FROM o GROUP BY k, CAST(ts AS DATE))"));
            job.start()
                    .send("o", Row.of(1, NOON))
                    .send("p", Row.of(1, NOON))
                    .send("q", Row.of(1, NOON));
            for (PlannedQuery query : queries) {
                assertThat(query.explain()).contains("MiniBatchTimer", "RowTime");
                while (!query.answer().rows().equals(Map.of("1|1", 1))) {
                    Thread.sleep(20);
                }
            }
        }
    }

    @Test
    void compiledPlanKeepsTheTimer() {
        session.create(List.of(table("o"), table("p")));
        String json =
                session.environment().compilePlanSql("INSERT INTO counts " + COUNTS).asJsonString();
        assertThat(session.environment().loadPlan(PlanReference.fromJsonString(json)).explain())
                .contains("MiniBatchTimer(latency=[200ms])");
    }

    @Test
    void planThatIsFlinksOwnGetsNoTimer() {
        session.create(table("o"));
        assertThat(session.explain("INSERT INTO counts SELECT k, COUNT(*) FROM o GROUP BY k"))
                .contains("ProcTime")
                .doesNotContain("MiniBatchTimer");
    }
}
