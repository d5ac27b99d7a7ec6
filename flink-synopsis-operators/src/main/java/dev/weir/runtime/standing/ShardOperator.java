package dev.weir.runtime.standing;

import dev.weir.core.standing.History;
import dev.weir.core.standing.Order;
import dev.weir.core.standing.Rows;
import dev.weir.core.standing.Shards;
import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.state.KeyedPages;
import dev.weir.runtime.state.StoredTuples;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/** Runs {@link Shards} on keyed state. Its inputs are rows, keyed by shard, and all orders. */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState and open first.
final class ShardOperator extends AbstractStreamOperator<Tuple>
        implements TwoInputStreamOperator<Tuple, Tuple, Tuple>, BoundedMultiInput {
    private static final long serialVersionUID = 1L;

    private final StandingSpec spec;
    private final long sliceNanos;

    private transient KeyedPages<Integer> pages;
    private transient StoredTuples savedInvocations;
    private transient StoredTuples savedProgress;
    private transient History history;
    private transient Shards shards;
    private transient Slices slices;

    ShardOperator(StandingSpec spec) {
        this(spec, Slices.SLICE_NANOS);
    }

    ShardOperator(StandingSpec spec, long sliceNanos) {
        this.spec = spec;
        this.sliceNanos = sliceNanos;
    }

    long keptMatches() {
        return shards.keptMatches();
    }

    static Integer shardOf(Tuple row) {
        return (int) row.getLong(Rows.SHARD);
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        KeyedStateBackend<Integer> backend = getKeyedStateBackend();
        pages = new KeyedPages<>();
        pages.open(backend, spec.tables().format());
        savedInvocations = StoredTuples.ofAll(context.getOperatorStateStore(), "invocations");
        savedProgress = StoredTuples.ofAll(context.getOperatorStateStore(), "progress");
        PagedTree tree = new PagedTree(pages, History.BLOCKS_PER_PAGE);
        history =
                new History(
                        shard -> {
                            setCurrentKey(shard);
                            return tree;
                        },
                        ownShards(),
                        spec.tables().stored().size(),
                        savedProgress.restored().stream()
                                .mapToLong(subtask -> subtask.getLong(1))
                                .max()
                                .orElse(0));
        shards =
                new Shards(
                        history,
                        spec.compiler(),
                        spec.limits(),
                        part -> output.collect(new StreamRecord<>(part)));
        shards.raiseWatermark(savedProgress.restoredWatermark());
        savedInvocations.restored().forEach(shards::restore);
    }

    private BitSet ownShards() {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        BitSet own = new BitSet();
        for (int shard = 0; shard < Rows.SHARDS; shard++) {
            int owner =
                    KeyGroupRangeAssignment.assignKeyToParallelOperator(
                            shard,
                            task.getMaxNumberOfParallelSubtasks(),
                            task.getNumberOfParallelSubtasks());
            own.set(shard, owner == task.getIndexOfThisSubtask());
        }
        return own;
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        history.flush();
        pages.flush();
        savedInvocations.save(shards.save());
        savedProgress.save(List.of(Tuple.of(shards.watermark(), history.lastSequence())));
    }

    @Override
    public void open() {
        slices = new Slices(getProcessingTimeService(), shards::step, sliceNanos);
        slices.schedule();
        getMetricGroup().gauge("keptMatches", this::keptMatches);
    }

    /** The history sets the key itself, once for a block of rows. */
    @Override
    public boolean hasKeyContext1() {
        return false;
    }

    @Override
    public void processElement1(StreamRecord<Tuple> row) {
        shards.add(row.getValue());
        slices.poke();
    }

    @Override
    public void processElement2(StreamRecord<Tuple> order) {
        shards.accept(Order.from(order.getValue()));
        // Not at once, so that a burst of registrations shares one backfill.
        slices.schedule();
        slices.poke();
    }

    @Override
    public void processWatermark1(Watermark mark) {
        shards.raiseWatermark(mark.getTimestamp());
        slices.poke();
    }

    @Override
    public void processWatermark2(Watermark ignored) {}

    @Override
    public void processWatermarkStatus(WatermarkStatus ignored, int input) {}

    @Override
    public void endInput(int input) {
        if (input == 1) {
            processWatermark1(Watermark.MAX_WATERMARK);
        }
    }

    @Override
    public void finish() {
        slices.drain();
    }
}
