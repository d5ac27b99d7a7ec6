package dev.weir.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.LocalDateTime;
import java.util.Map;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

/** Shows that the steps of a script reach the operators, and that the kit's checks can fail. */
class SteppedJobITCase {
    private static final LocalDateTime START = LocalDateTime.of(2024, 1, 1, 0, 0);

    private final Session session =
            new Session().set("weir.late-rows", "drop").set("parallelism.default", "2");

    @Test
    void playsIdlenessAnEndAndAFailure() throws Exception {
        try (SteppedJob job = new SteppedJob(session, table("s"), table("t"))) {
            PlannedQuery query =
                    job.add(
                            "SELECT s.id, t.id FROM s LEFT JOIN t ON s.id = t.id AND t.ts BETWEEN"
                                    + " s.ts AND s.ts + INTERVAL '1' MINUTE");
            job.start().send("s", row(1, 0)).watermark("s", START.plusHours(1)).settle();
            assertThat(query.answer().rows()).isEmpty();
            job.idle("t").settle();
            assertThat(query.answer().rows()).isEqualTo(Map.of("1|null", 1));

            job.send("t", row(1, 0), row(2, 70));
            String snapshot = job.checkpoint();
            job.send("s", row(2, 70), row(2, 70)).end("s").settle();
            job.fail().rescale(3).restore(snapshot).finish();

            assertThat(query.answer().rows()).isEqualTo(Map.of("1|null", 1, "2|2", 2));
            assertThat(query.operators()).containsExactly("SlidingJoin");
            assertThat(query.metric("numLateRows")).isOne();
        }
    }

    @Test
    void failsOnARowKindThatThePlanDoesNotPromise() throws Exception {
        try (SteppedJob job = new SteppedJob(session, table("s"))) {
            job.add("SELECT id FROM s");
            Row deletion = Row.ofKind(RowKind.DELETE, 1, START);
            assertThatThrownBy(() -> job.start().send("s", deletion).finish())
                    .hasStackTraceContaining("sent DELETE, but its plan promises only [INSERT]");
        }
    }

    private static TestTable table(String name) {
        return TestTable.of(name, "id INT, ts TIMESTAMP(3)").with("WATERMARK FOR ts AS ts");
    }

    private static Row row(int id, int minutes) {
        return Row.of(id, START.plus(Duration.ofMinutes(minutes)));
    }
}
