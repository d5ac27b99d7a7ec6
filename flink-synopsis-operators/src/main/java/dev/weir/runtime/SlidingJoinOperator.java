package dev.weir.runtime;

import dev.weir.core.shedding.KeySample;
import dev.weir.core.sliding.Arrival;
import dev.weir.core.sliding.Budget;
import dev.weir.core.sliding.Clocks;
import dev.weir.core.sliding.Retention.Clock;
import dev.weir.core.sliding.Shift;
import dev.weir.core.sliding.SlidingJoin;
import dev.weir.core.sliding.SlidingSpec;
import dev.weir.core.sliding.StoredRow;
import dev.weir.core.tree.PagedTree;
import dev.weir.runtime.state.KeyedPages;
import dev.weir.runtime.state.StoredProgress;
import dev.weir.runtime.state.StoredSerializers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/** Runs a {@link SlidingJoin} on keyed state. */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState and open first.
public final class SlidingJoinOperator<K, L, R, O> extends AbstractStreamOperator<O>
        implements TwoInputStreamOperator<L, R, O> {
    private static final long serialVersionUID = 1L;

    private final SlidingPlan<L, R, O> plan;

    private transient KeyedPages<K> pages;
    private transient Clocks clocks;
    private transient DeadlineTimers<K> timers;
    private transient SlidingResults<L, R, O> results;
    private transient @Nullable Budget<K> budget;
    private transient SlidingJoin join;
    private transient SlidingMetrics measured;
    private transient StoredProgress progress;
    private transient StoredSerializers serializers;
    private transient StallWatch[] stalls;
    private transient long lastSequence;
    private transient int subtasks;

    public SlidingJoinOperator(SlidingPlan<L, R, O> plan) {
        this.plan = plan;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        SlidingSpec spec = plan.spec();
        TaskInfo task = getRuntimeContext().getTaskInfo();
        KeyedStateBackend<K> backend = getKeyedStateBackend();
        subtasks = task.getNumberOfParallelSubtasks();
        serializers =
                new StoredSerializers(
                        context.getOperatorStateStore(),
                        List.of(plan.left().serializer(), plan.right().serializer()),
                        getUserCodeClassloader());
        pages = new KeyedPages<>();
        pages.open(backend, plan.condition() + "\n" + spec.format());
        clocks = new Clocks(spec, () -> getProcessingTimeService().getCurrentProcessingTime());
        results = new SlidingResults<>(plan, output);
        timers = new DeadlineTimers<>(this, spec, clocks, this::expire);
        budget =
                spec.isCapped()
                        ? new Budget<>(
                                share(spec, task),
                                spec.policy().create(share(spec, task)),
                                () -> backend.getKeySerializer().copy(backend.getCurrentKey()))
                        : null;
        join =
                new SlidingJoin(
                        spec,
                        clocks,
                        new PagedTree(pages),
                        timers,
                        results,
                        () -> lastSequence += subtasks,
                        budget);
        measured = new SlidingMetrics(spec, join, context.getOperatorStateStore());
        progress = new StoredProgress(context.getOperatorStateStore());
        // Subtasks number their rows in steps, so that no two numbers meet after rescaling.
        lastSequence = progress.greatestSequence() + task.getIndexOfThisSubtask();
        progress.restore(clocks);
    }

    private static int share(SlidingSpec spec, TaskInfo task) {
        int subtasks = task.getNumberOfParallelSubtasks();
        if (spec.maxRows() < subtasks) {
            throw new IllegalArgumentException(
                    "The cap of "
                            + spec.maxRows()
                            + " rows must be at least the join's parallelism, which is "
                            + subtasks
                            + ".");
        }
        long extra = task.getIndexOfThisSubtask() < spec.maxRows() % subtasks ? 1 : 0;
        return (int) Math.min(Integer.MAX_VALUE, spec.maxRows() / subtasks + extra);
    }

    @Override
    public void open() throws Exception {
        plan.pairing().open(getRuntimeContext());
        stalls = new StallWatch[] {stallWatchOf(0), stallWatchOf(1)};
        StallWatch.register(getMetricGroup(), stalls);
        if (budget != null) {
            if (budget.policy() instanceof KeySample sample) {
                sample.lowerThresholdTo(progress.leastThreshold());
            }
            fill(budget);
            shed();
        }
        measured.register(getMetricGroup(), budget);
    }

    private StallWatch stallWatchOf(int side) {
        return new StallWatch(
                plan.spec().side(side).name(),
                getProcessingTimeService(),
                () -> clocks.watermark(side));
    }

    /** Tells the policy of the restored rows. */
    private void fill(Budget<K> empty) throws Exception {
        record Found<K>(K key, StoredRow row) {}
        List<Found<K>> found = new ArrayList<>();
        for (K key : pages.keys()) {
            setCurrentKey(key);
            join.forEachRow(row -> found.add(new Found<>(key, row)));
        }
        found.sort(Comparator.comparingLong(each -> each.row().sequence()));
        for (Found<K> each : found) {
            setCurrentKey(each.key());
            empty.add(
                    each.row(),
                    join.keyHashOf(results.keyOf(each.row()), each.row().sequence()),
                    each.row().hasMatched());
        }
        measured.countedRestored(found.size());
    }

    @Override
    public void processElement1(StreamRecord<L> element) throws Exception {
        arrive(results.ofLeft(element));
    }

    @Override
    public void processElement2(StreamRecord<R> element) throws Exception {
        arrive(results.ofRight(element));
    }

    private void arrive(Arrival arrival) {
        join.arrive(arrival);
        Clock clock = plan.spec().side(arrival.side()).retention().clock();
        if (clock == Clock.EVENT_TIME || clock == Clock.ORDERED_VALUE) {
            stalls[1 - arrival.side()].waits();
        }
        shed();
    }

    private void shed() {
        if (budget != null) {
            for (var victim = budget.nextVictim(clocks);
                    victim != null;
                    victim = budget.nextVictim(clocks)) {
                setCurrentKey(victim.stateKey());
                join.shed(victim.side(), victim.address());
            }
        }
        measured.settle();
    }

    private void expire(int side, long time) {
        join.expire(side, time);
        measured.settle();
    }

    @Override
    public void processWatermark1(Watermark mark) throws Exception {
        raiseWatermark(0, mark);
        super.processWatermark1(mark);
    }

    @Override
    public void processWatermark2(Watermark mark) throws Exception {
        raiseWatermark(1, mark);
        super.processWatermark2(mark);
    }

    /** Takes the combined watermark, which runs ahead of an idle input's own. */
    @Override
    public void processWatermark(Watermark mark) throws Exception {
        raiseWatermark(0, mark);
        raiseWatermark(1, mark);
        boolean isLast = mark.equals(Watermark.MAX_WATERMARK);
        output.emitWatermark(
                isLast
                        ? mark
                        : new Watermark(Shift.add(mark.getTimestamp(), -plan.watermarkDelay())));
    }

    private void raiseWatermark(int side, Watermark mark) throws Exception {
        clocks.raiseWatermark(side, mark.getTimestamp());
        stalls[side].watermarkMayHaveMoved();
        timers.advance(1 - side);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        pages.flush();
        measured.save();
        serializers.save();
        progress.save(
                lastSequence,
                clocks,
                budget != null && budget.policy() instanceof KeySample sample
                        ? sample.threshold()
                        : Long.MAX_VALUE);
    }

    @Override
    public void finish() {
        measured.publish(getRuntimeContext(), getOperatorConfig().getOperatorName());
    }

    @Override
    public void close() throws Exception {
        plan.pairing().close();
        super.close();
    }
}
