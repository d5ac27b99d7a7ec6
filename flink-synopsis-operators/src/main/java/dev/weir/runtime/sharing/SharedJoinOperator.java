package dev.weir.runtime.sharing;

import dev.weir.core.admission.Admission;
import dev.weir.core.admission.Reason;
import dev.weir.core.sliding.Arrival;
import dev.weir.core.sliding.Clocks;
import dev.weir.core.sliding.Counts;
import dev.weir.core.sliding.SharedJoin;
import dev.weir.core.sliding.SideSpec;
import dev.weir.core.sliding.SlidingSpec;
import dev.weir.core.sliding.StandIns;
import dev.weir.core.time.Progress;
import dev.weir.core.tree.PagedTree;
import dev.weir.runtime.CounterView;
import dev.weir.runtime.LastingAdmission;
import dev.weir.runtime.LastingAdmission.Loss;
import dev.weir.runtime.OperatorClock;
import dev.weir.runtime.adopt.ForeignState;
import dev.weir.runtime.sliding.DeadlineTimers;
import dev.weir.runtime.sliding.OutputTime;
import dev.weir.runtime.state.KeyedPages;
import dev.weir.runtime.state.StoredTotal;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link SharedJoin} on keyed state. It has one side output for each member, and no other.
 */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState and open first.
public final class SharedJoinOperator extends AbstractStreamOperator<RowData>
        implements TwoInputStreamOperator<RowData, RowData, RowData>, BoundedMultiInput {
    private static final long serialVersionUID = 1L;

    private final SharedPlan plan;

    private transient SharedRestore restore;
    private transient KeyedPages<RowData> pages;
    private transient OperatorClock clock;
    private transient OutputTime outputTime;
    private transient Clocks clocks;
    private transient LastingAdmission<Arrival> admission;
    private transient DeadlineTimers<RowData> timers;
    private transient MemberResults results;
    private transient SharedJoin join;
    private transient Counts counts;
    private transient StoredTotal held;
    private transient long lastSequence;

    public SharedJoinOperator(SharedPlan plan) {
        this.plan = plan;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        SlidingSpec spec = plan.spec().store();
        OperatorStateStore store = context.getOperatorStateStore();
        restore = new SharedRestore(plan, store);
        pages = new KeyedPages<>();
        pages.open(getKeyedStateBackend(), "a store that several joins share");
        pages.cacheOnHeapToo();
        List<String> names = spec.sides().stream().map(SideSpec::name).toList();
        clock =
                new OperatorClock(
                        this, store, "clocks", names, spec.lateness().rows(), this::catchUp);
        outputTime = new OutputTime(output, clock, spec.kind(), plan.watermarkDelay());
        restore.widen(clock.progress());
        clocks =
                new Clocks(
                        spec,
                        clock.progress(),
                        getProcessingTimeService()::getCurrentProcessingTime,
                        StandIns.NONE);
        admission =
                new LastingAdmission<>(
                        this, store, spec.lateness().rows(), spec.dropsViolations(), Loss.values());
        timers =
                new DeadlineTimers<>(
                        this, spec, clocks, pages, (side, time) -> join.expire(side, time));
        if (isOnHeap()) {
            timers.leaveOutOfSnapshots();
        }
        counts = new Counts();
        held = new StoredTotal("entries");
        held.restore(store);
    }

    @Override
    public void open() throws Exception {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        int subtasks = task.getNumberOfParallelSubtasks();
        // Subtasks number their rows in steps, so that no two numbers meet after rescaling.
        lastSequence = restore.greatestSequence() + task.getIndexOfThisSubtask();
        results = new MemberResults(plan, output, getRuntimeContext());
        admission.rejectTo(output, results::rowOf);
        join =
                new SharedJoin(
                        plan.spec(),
                        new SharedJoin.Context(clocks, timers, results, counts),
                        new PagedTree(pages),
                        new ForEachTaker(),
                        () -> lastSequence += subtasks,
                        restore.starts());
        if (restore.needsRelayout()) {
            forEachKey(() -> restore.relayout(join, results));
        }
        if (restore.lacksTimers()) {
            forEachKey(join::setTimers);
        }
        ForeignState.refuse("SlidingJoin", getKeyedStateBackend(), List.of());
        getMetricGroup().gauge("entriesHeld", this::entriesHeld);
        getMetricGroup().counter("numRowsEvicted", new CounterView(() -> counts.evicted));
        if (padsRows()) {
            getMetricGroup().counter("numRowsUnmatched", new CounterView(() -> counts.unmatched));
        }
    }

    /** Counts and rejects a row once for each member that would have met it on its own. */
    private final class ForEachTaker extends Admission<Arrival> {
        ForEachTaker() {
            super(plan.spec().store().lateness().rows(), false, warning -> {});
        }

        @Override
        protected void dropped(
                Reason reason,
                int input,
                Arrival row,
                @Nullable String option,
                Supplier<String> problem) {
            for (int i = Long.bitCount(results.takers()); i > 0; i--) {
                admission.admitsDespite(reason, input, row, option, problem);
            }
        }

        @Override
        public void stranded(Supplier<String> problem) {
            for (int i = Long.bitCount(results.takers()); i > 0; i--) {
                admission.stranded(problem);
            }
        }
    }

    /** There, a restore soon finds the timers again in the rows. */
    private boolean isOnHeap() {
        return !getKeyedStateBackend().isSafeToReuseKVState();
    }

    private long entriesHeld() {
        return held.restored() + counts.added;
    }

    private boolean padsRows() {
        return !plan.spec().store().kind().toleratesLoss();
    }

    private void forEachKey(Runnable action) throws Exception {
        pages.forEachKey(
                key -> {
                    setCurrentKey(key);
                    action.run();
                });
    }

    @Override
    public void processElement1(StreamRecord<RowData> element) {
        join.arrive(results.read(0, element.getValue()));
        clock.waitsFor(1);
    }

    @Override
    public void processElement2(StreamRecord<RowData> element) {
        join.arrive(results.read(1, element.getValue()));
        clock.waitsFor(0);
    }

    @Override
    public void processWatermark1(Watermark mark) throws Exception {
        clock.watermark(0, mark);
    }

    @Override
    public void processWatermark2(Watermark mark) throws Exception {
        clock.watermark(1, mark);
    }

    @Override
    protected void processWatermarkStatus(WatermarkStatus status, int input) throws Exception {
        clock.status(input, status);
    }

    @Override
    public void endInput(int inputId) throws Exception {
        clock.end(inputId - 1);
    }

    private boolean catchUp(ShouldStopAdvancingFn stop) throws Exception {
        Progress progress = clock.progress();
        outputTime.beforeEviction();
        if (!timers.catchUp(stop)) {
            return false;
        }
        if (progress.hasEnded() && timers.fireByKey()) {
            getTimeServiceManager().orElseThrow().advanceWatermark(Watermark.MAX_WATERMARK);
        } else if (progress.hasEnded() && padsRows()) {
            forEachKey(join::finish);
        }
        outputTime.forward(entriesHeld());
        return true;
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long id, long time, CheckpointOptions options, CheckpointStreamFactory streams)
            throws Exception {
        timers.flush();
        return super.snapshotState(id, time, options, streams);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        pages.flush();
        held.save(entriesHeld());
        clock.save();
        admission.save();
        restore.save(
                lastSequence,
                isOnHeap(),
                getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
    }

    @Override
    public void finish() {
        admission.publish();
    }

    @Override
    public void close() throws Exception {
        if (clock != null && clock.hasFinished()) {
            timers.fireAll();
        }
        if (results != null) {
            results.close();
        }
        super.close();
    }
}
