package dev.weir.runtime.sliding;

import dev.weir.core.sliding.SlidingSpec;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.KeyedTwoInputStreamOperatorTestHarness;

/** One subtask of a sliding join of rows (time, key), whose results read "left time-right time". */
final class SlidingHarness
        extends KeyedTwoInputStreamOperatorTestHarness<Long, Tuple, Tuple, String> {
    private OperatorMetrics metrics;

    private SlidingHarness(SlidingSpec spec, int subtasks, int subtask, long delay)
            throws Exception {
        super(
                new SlidingJoinOperator<>(
                        new SlidingPlan<>(
                                spec, "", new Codec(), new Codec(), new Times(), delay, false)),
                row -> row.getLong(1),
                row -> row.getLong(1),
                Types.LONG,
                128,
                subtasks,
                subtask);
    }

    static SlidingHarness open(SlidingSpec spec) throws Exception {
        return open(spec, null, 1, 0);
    }

    static SlidingHarness open(
            SlidingSpec spec, OperatorSubtaskState state, int subtasks, int subtask)
            throws Exception {
        return start(new SlidingHarness(spec, subtasks, subtask, 0), state);
    }

    static SlidingHarness openOnRocksDb(
            SlidingSpec spec, OperatorSubtaskState state, int subtasks, int subtask)
            throws Exception {
        SlidingHarness harness = new SlidingHarness(spec, subtasks, subtask, 0);
        harness.setStateBackend(new EmbeddedRocksDBStateBackend());
        return start(harness, state);
    }

    /** The join passes rowtimes on, and so delays its watermark. */
    static SlidingHarness openWithDelay(SlidingSpec spec, long delay) throws Exception {
        return start(new SlidingHarness(spec, 1, 0, delay), null);
    }

    static SlidingHarness openAtLeastOnce(SlidingSpec spec, OperatorSubtaskState state)
            throws Exception {
        SlidingHarness harness = new SlidingHarness(spec, 1, 0, 0);
        harness.getEnvironment()
                .getJobConfiguration()
                .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofHours(1))
                .set(
                        CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE,
                        CheckpointingMode.AT_LEAST_ONCE);
        return start(harness, state);
    }

    static SlidingHarness openUnaligned(SlidingSpec spec) throws Exception {
        SlidingHarness harness = new SlidingHarness(spec, 1, 0, 0);
        harness.getEnvironment()
                .getJobConfiguration()
                .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofHours(1))
                .set(CheckpointingOptions.ENABLE_UNALIGNED, true);
        return start(harness, null);
    }

    private static SlidingHarness start(SlidingHarness harness, OperatorSubtaskState state)
            throws Exception {
        harness.setup(StringSerializer.INSTANCE);
        harness.metrics = new OperatorMetrics(harness.getOperator());
        harness.initializeState(state);
        harness.open();
        return harness;
    }

    SlidingHarness row(int side, long time, long key) throws Exception {
        if (side == 0) {
            processElement1(new StreamRecord<>(Tuple.of(time, key)));
        } else {
            processElement2(new StreamRecord<>(Tuple.of(time, key)));
        }
        return this;
    }

    SlidingHarness watermark(int side, long time) throws Exception {
        if (side == 0) {
            processWatermark1(new Watermark(time));
        } else {
            processWatermark2(new Watermark(time));
        }
        return this;
    }

    /** Those of event time, whether the join or Flink holds them. */
    int timers() {
        return numEventTimeTimers()
                + ((SlidingJoinOperator<?, ?, ?, ?>) getOperator()).timersInMemory();
    }

    /** In the format that every backend opens. */
    OperatorSubtaskState savepoint() throws Exception {
        return snapshotWithLocalState(1, 1, SavepointType.savepoint(SavepointFormatType.CANONICAL))
                .getJobManagerOwnedState();
    }

    long metric(String name) {
        return metrics.get(name).longValue();
    }

    private static final class Codec extends TupleCodec {
        private static final long serialVersionUID = 1L;

        @Override
        public Tuple cellsOf(Tuple row, long timestamp) {
            return Tuple.of(row.getLong(0), row.getLong(1));
        }

        @Override
        public Value keyOf(Tuple row) {
            return Value.ofBytes(ByteBuffer.allocate(Long.BYTES).putLong(row.getLong(1)).array());
        }

        @Override
        public Value partitionOf(Tuple row) {
            return Value.NULL;
        }
    }

    private static final class Times implements Pairing<Tuple, Tuple, String> {
        private static final long serialVersionUID = 1L;

        @Override
        public boolean matches(Tuple left, Tuple right) {
            return true;
        }

        @Override
        public String resultOf(Tuple left, Tuple right) {
            return (left == null ? "" : left.getLong(0))
                    + "-"
                    + (right == null ? "" : right.getLong(0));
        }
    }
}
