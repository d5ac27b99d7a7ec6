package dev.weir.runtime.sliding;

import dev.weir.core.shedding.KeySample;
import dev.weir.core.sliding.Arrival;
import dev.weir.core.sliding.Clocks;
import dev.weir.core.sliding.Guard;
import dev.weir.core.sliding.Retention.Clock;
import dev.weir.core.sliding.RowCap;
import dev.weir.core.sliding.SideSpec;
import dev.weir.core.sliding.SlidingJoin;
import dev.weir.core.sliding.SlidingSpec;
import dev.weir.core.sliding.StandIns;
import dev.weir.core.tree.PagedTree;
import dev.weir.runtime.LastingAdmission;
import dev.weir.runtime.LastingAdmission.Loss;
import dev.weir.runtime.OperatorClock;
import dev.weir.runtime.budget.Claim;
import dev.weir.runtime.state.KeyedPages;
import dev.weir.runtime.state.StoredProgress;
import java.io.File;
import java.util.List;
import org.apache.flink.annotation.VisibleForTesting;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.util.AbstractID;
import org.jspecify.annotations.Nullable;

/** Runs a {@link SlidingJoin} on keyed state. */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState and open first.
public final class SlidingJoinOperator<K, L, R, O> extends AbstractStreamOperator<O>
        implements TwoInputStreamOperator<L, R, O>, BoundedMultiInput {
    private static final long serialVersionUID = 1L;

    private final SlidingPlan<L, R, O> plan;
    private final JoinLineage lineage;

    /** Whether an approximate join above needs its recall. */
    private boolean isRead;

    private transient SlidingRestore restore;
    private transient KeyedPages<K> pages;
    private transient OperatorClock clock;
    private transient OutputTime outputTime;
    private transient LastingAdmission<Arrival> admission;
    private transient @Nullable ClosedJoinKeys closedKeys;
    private transient Clocks clocks;
    private transient DeadlineTimers<K> timers;
    private transient SlidingResults<L, R, O> results;
    private transient RowLocations<K> locations;
    private transient @Nullable JoinBudget budget;
    private transient @Nullable RowCap cap;
    private transient SlidingJoin join;
    private transient SlidingMetrics measured;
    private transient @Nullable EvictionPace pace;
    private transient @Nullable EvictionRounds rounds;
    private transient long lastSequence;
    private transient int subtasks;
    private transient int readers;

    /** A join on its own. One in a job comes from {@link SlidingJoinFactory}. */
    public SlidingJoinOperator(SlidingPlan<L, R, O> plan) {
        this(plan, List.of(JoinLineage.EXACT, JoinLineage.EXACT));
    }

    SlidingJoinOperator(SlidingPlan<L, R, O> plan, List<JoinLineage> inputs) {
        this.plan = plan;
        lineage = new JoinLineage(new AbstractID().toString(), false, inputs);
    }

    boolean estimatesRecall() {
        return plan.spec().estimatesRecall();
    }

    JoinLineage readFromAbove() {
        isRead = true;
        return lineage;
    }

    void setReaders(int count) {
        readers = count;
    }

    Claim claim() {
        return new Claim(lineage.claimant(), plan.spec().maxRows(), plan.spec().maxBytes());
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        SlidingSpec spec = plan.spec();
        TaskInfo task = getRuntimeContext().getTaskInfo();
        KeyedStateBackend<K> backend = getKeyedStateBackend();
        subtasks = task.getNumberOfParallelSubtasks();
        OperatorStateStore store = context.getOperatorStateStore();
        restore = new SlidingRestore(this, plan, store);
        pages = new KeyedPages<>();
        pages.open(backend, restore.layout());
        SlidingPlan.SqlKeys keys = plan.sqlKeys();
        if (keys != null) {
            pages.cacheOnHeapToo();
        }
        List<String> names = spec.sides().stream().map(SideSpec::name).toList();
        clock =
                new OperatorClock(
                        this, store, "clocks", names, spec.lateness().rows(), this::catchUp);
        outputTime = new OutputTime(output, clock, spec.kind(), plan.watermarkDelay());
        ProcessingTimeService time = getProcessingTimeService();
        clocks =
                new Clocks(
                        spec,
                        clock.progress(),
                        time::getCurrentProcessingTime,
                        new StandIns(restore.standIns()));
        pace = restore.standIns().isEmpty() ? null : new EvictionPace(time, clock::advance);
        admission =
                new LastingAdmission<>(
                        this, store, spec.lateness().rows(), spec.dropsViolations(), Loss.values());
        results =
                new SlidingResults<>(
                        plan,
                        output,
                        () ->
                                KeyGroupRangeAssignment.assignToKeyGroup(
                                        backend.getCurrentKey(),
                                        task.getMaxNumberOfParallelSubtasks()));
        admission.rejectTo(output, results::recordOf);
        closedKeys = keys == null ? null : new ClosedJoinKeys(this, store, spec, keys);
        timers = new DeadlineTimers<>(this, spec, clocks, pages, this::expire);
        restore.takeOverOnHeap(timers);
        File[] folders =
                getContainingTask().getEnvironment().getIOManager().getSpillingDirectories();
        locations =
                new RowLocations<>(
                        backend,
                        this::setCurrentKey,
                        folders[task.getIndexOfThisSubtask() % folders.length].toPath());
        if (spec.isCapped()) {
            budget =
                    new JoinBudget(
                            this,
                            spec,
                            restore.bytesOfDescription(),
                            claim(),
                            readers,
                            pages,
                            locations,
                            timers.fireByKey());
            cap = budget.cap();
        }
        join =
                new SlidingJoin(
                        spec,
                        clocks,
                        new PagedTree(budget == null ? pages : budget.pages()),
                        timers,
                        results,
                        admission,
                        closedKeys == null ? Guard.Memory.NONE : closedKeys,
                        () -> lastSequence += subtasks,
                        cap);
        StoredProgress progress = restore.progress();
        measured =
                new SlidingMetrics(this, spec, join, lineage, isRead, store, progress.isFormat1());
        // Subtasks number their rows in steps, so that no two numbers meet after rescaling.
        lastSequence = progress.greatestSequence() + task.getIndexOfThisSubtask();
        restore.upgradeClock(clock);
    }

    @Override
    public void open() throws Exception {
        plan.pairing().open(getRuntimeContext());
        if (plan.spec().ignoresDueRows() && pace == null && !timers.fireByKey()) {
            rounds = new EvictionRounds(getProcessingTimeService(), clock::advance);
        }
        restore.upgradeRows(join, clock, results, this::forEachKey);
        if (cap != null) {
            if (cap.policy() instanceof KeySample sample) {
                sample.lowerThresholdTo(restore.progress().leastThreshold());
            }
            measured.countedRestored(cap.endRestore() - join.counts().added);
        }
        if (budget != null) {
            budget.open(this::forEachKey);
            budget.register(getMetricGroup());
            budget.keepReporting(this::shed);
        }
        shed();
        measured.register(getMetricGroup(), cap);
        restore.adopt(
                new JoinAdoption.Target(
                        join.takeover(), clocks, results::ofAdopted, this::afterAdopting));
    }

    @VisibleForTesting
    int timersInMemory() {
        return timers.countInMemory();
    }

    private void afterAdopting() throws Exception {
        measured.settle();
        if (!clock.progress().hasEnded()) {
            clock.advance();
        }
    }

    private void forEachKey(Runnable action) throws Exception {
        pages.forEachKey(
                key -> {
                    setCurrentKey(key);
                    action.run();
                });
    }

    @Override
    public void processElement1(StreamRecord<L> element) throws Exception {
        arrive(results.ofLeft(element));
    }

    @Override
    public void processElement2(StreamRecord<R> element) throws Exception {
        arrive(results.ofRight(element));
    }

    private void arrive(Arrival arrival) throws Exception {
        restore.prepareFor(arrival);
        if (budget != null) {
            budget.beforeArrival();
        }
        join.arrive(arrival);
        Clock evictsIt = plan.spec().side(arrival.side()).retention().clock();
        if (evictsIt == Clock.EVENT_TIME || evictsIt == Clock.ORDERED_VALUE) {
            clock.waitsFor(1 - arrival.side());
        }
        shed();
        if (rounds != null) {
            rounds.count();
        }
    }

    private void shed() {
        join.shed();
        settle();
    }

    private void settle() {
        measured.settle();
        if (budget != null) {
            budget.settle();
        }
    }

    private boolean expire(int side, long time) {
        boolean hasMore = join.expire(side, time);
        settle();
        return hasMore;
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
        outputTime.beforeEviction();
        clocks.raiseFloors();
        if (clock.progress().hasEnded()) {
            restore.endOfInput();
        }
        if (rounds != null && !clock.progress().hasEnded()) {
            if (!rounds.evictsNowOrLater(timers, stop)) {
                return false;
            }
        } else if (pace == null || clock.progress().hasEnded()) {
            if (!timers.catchUp(stop)) {
                return false;
            }
        } else if (!pace.takeTurn(timers, stop)) {
            // A pause ends by itself.
            return pace.isPaused();
        }
        forwardTime();
        return true;
    }

    /** Follows the eviction of all that is due. */
    private void forwardTime() throws Exception {
        // The watermark must not overtake unmatched rows.
        if (restore.owesRows()) {
            return;
        }
        if (clock.progress().hasEnded() && timers.fireByKey()) {
            getTimeServiceManager().orElseThrow().advanceWatermark(Watermark.MAX_WATERMARK);
        } else if (clock.progress().hasEnded() && plan.spec().tracksMatches()) {
            forEachKey(join::finish);
        }
        outputTime.forward(measured.entriesHeld());
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long id, long time, CheckpointOptions options, CheckpointStreamFactory streams)
            throws Exception {
        timers.flush();
        return super.snapshotState(id, time, options, streams);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        if (rounds != null) {
            rounds.beforeBarrier(
                    CheckpointingOptions.isUnalignedCheckpointEnabled(
                            getContainingTask().getJobConfiguration()));
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        pages.flush();
        measured.save(budget == null ? Long.MAX_VALUE : budget.save(context.getCheckpointId()));
        clock.save();
        admission.save();
        if (closedKeys != null) {
            closedKeys.save();
        }
        restore.save(
                lastSequence,
                cap != null && cap.policy() instanceof KeySample sample
                        ? sample.threshold()
                        : Long.MAX_VALUE);
    }

    @Override
    public void finish() {
        admission.publish();
        measured.publish();
        if (budget != null) {
            budget.finish();
        }
    }

    @Override
    public void close() throws Exception {
        if (clock != null && clock.hasFinished()) {
            timers.fireAll();
        }
        if (restore != null) {
            restore.close();
        }
        if (budget != null) {
            budget.close();
        }
        if (locations != null) {
            locations.close();
        }
        plan.pairing().close();
        super.close();
    }
}
