package dev.weir.planner.sliding;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Harnesses;
import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.runtime.io.network.partition.MockResultPartitionWriter;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("thorough")
class PromptWatermarksTest {
    private static final String BEST =
            "SELECT v, window_end FROM (SELECT MAX(v) AS v, window_end FROM TABLE(TUMBLE(TABLE a,"
                    + " DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end)";
    private static final String JOINED =
            "SELECT w.v FROM (%s) w JOIN a ON a.v = w.v AND a.ts BETWEEN w.window_end - INTERVAL '1' MINUTE AND w.window_end"
                    .formatted(BEST);

    @ParameterizedTest
    @CsvSource({"true, 100 ms, 1", "true, 0 ms, 0", "false, 100 ms, 0"})
    void windowBelowASlidingJoinFlushesOnceForItsWatermarks(
            boolean isJoined, String interval, int expected) throws Exception {
        Session session =
                new Session()
                        .set("weir.late-rows", "fail")
                        .set("weir.flush-interval", interval)
                        .create(
                                TestTable.of("a", "v INT, ts TIMESTAMP(3)")
                                        .with("WATERMARK FOR ts AS ts"));
        AtomicInteger flushes = new AtomicInteger();
        var network =
                new MockResultPartitionWriter() {
                    @Override
                    public void flushAll() {
                        flushes.incrementAndGet();
                    }
                };
        try (var harness = Harnesses.of(session, isJoined ? JOINED : BEST, "GlobalWindow")) {
            harness.getEnvironment().addOutputs(List.of(network));
            harness.getStreamConfig()
                    .setManagedMemoryFractionOperatorOfUseCase(ManagedMemoryUseCase.OPERATOR, 1);
            harness.open();
            harness.processWatermark(60_000);
            harness.processWatermark(120_000);
            harness.setProcessingTime(10);
            harness.setProcessingTime(1_000);

            assertThat(harness.getOutput()).endsWith(new Watermark(120_000));
            assertThat(flushes).hasValue(expected);
        }
    }
}
