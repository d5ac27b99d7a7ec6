package dev.weir.relations;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.api.Relation;
import dev.weir.api.StreamWindow;
import dev.weir.relations.Script.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** Unaligned checkpoints complete in the middle of one instant, and a job goes on from there. */
class LargeInstantITCase {
    private static final int ROWS = 3_000;
    private static final AtomicBoolean HAS_FAILED = new AtomicBoolean();

    @Test
    void jobIsRestoredInTheMiddleOfAnInstant() throws Exception {
        HAS_FAILED.set(false);
        List<Event> events = new ArrayList<>();
        IntStream.range(0, ROWS).forEach(v -> events.add(new Event(1, Row.of(1, v, "x"))));
        // Each pause reads one. The end of the input would close the instant without another.
        IntStream.range(2, 1_000).forEach(time -> events.add(new Event(time, null)));
        ScriptedJob job =
                new ScriptedJob("hashmap", 1)
                        .set("execution.checkpointing.interval", "20 ms")
                        .set("execution.checkpointing.unaligned.enabled", "true")
                        .set("restart-strategy.type", "fixed-delay")
                        .set("restart-strategy.fixed-delay.attempts", "1")
                        .set("restart-strategy.fixed-delay.delay", "0 s");
        DataStream<Row> rows = job.play("rows", new Script(events));
        Relation<Row> last = StreamWindow.of("last", rows).lastRows(ROWS);
        job.collect("rows", last.istream().map(new FailsHalfway(), ScriptedJob.TYPE).uid("fails"));
        job.tables().createTemporaryView("r", last.toTable(job.tables()));
        String sql =
                "SELECT COUNT(*), SUM(CAST(a.v AS DOUBLE)) FROM r a JOIN (SELECT * FROM r WHERE v <"
                        + " 5) b ON a.k = b.k";
        job.collect(
                "sums", Relation.query("q", job.tables(), job.tables().sqlQuery(sql)).istream());

        Map<String, List<String>> outputs = job.run();

        assertThat(HAS_FAILED).isTrue();
        assertThat(outputs.get("rows")).hasSize(ROWS).doesNotHaveDuplicates();
        assertThat(outputs.get("sums"))
                .containsExactly("1 " + Row.of(5L * ROWS, 5.0 * ROWS * (ROWS - 1) / 2));
    }

    /** Is chained to the window, and slow until a checkpoint has come between two of its rows. */
    private static final class FailsHalfway
            implements MapFunction<Row, Row>, CheckpointedFunction, CheckpointListener {
        private static final long serialVersionUID = 1L;

        private int seen;
        private long halfway = Long.MAX_VALUE;

        @Override
        public Row map(Row row) throws InterruptedException {
            seen++;
            if (!HAS_FAILED.get()) {
                Thread.sleep(10);
            }
            return row;
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) {
            if (seen > 0 && seen < ROWS) {
                halfway = Math.min(halfway, context.getCheckpointId());
            }
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) {
            if (checkpoint >= halfway && !HAS_FAILED.getAndSet(true)) {
                throw new IllegalStateException("A planned failure");
            }
        }

        @Override
        public void initializeState(FunctionInitializationContext context) {}
    }
}
