package dev.weir.runtime;

import dev.weir.core.closing.ClosingRule;
import dev.weir.core.closing.Horizon;
import dev.weir.core.sliding.LateRows;
import dev.weir.core.sliding.OrderedFloor;
import dev.weir.core.sliding.Shift;
import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.state.ClearableStateStore;
import dev.weir.runtime.state.KeyedPages;
import dev.weir.runtime.state.StoredClocks;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerServiceImpl;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Frees all keyed state of a group when no row can come for it, and stops the rows that come all
 * the same.
 *
 * <p>Its timers follow a clock of its own, so the operator must not pass watermarks on to Flink's
 * timer services.
 */
final class GroupCloser implements Triggerable<RowData, VoidNamespace> {
    /**
     * Nothing in a row shows that its cluster has closed, so this many keys are remembered to
     * notice a false declaration.
     */
    static final int REMEMBERED_CLUSTERS = 65_536;

    private static final long NEVER = GroupKeys.NEVER;

    private final AbstractStreamOperator<RowData> operator;
    private final ClosingPlan plan;
    private final ClosingRule rule;
    private final ClearableStateStore states;
    private final KeyedPages<RowData> pages = new KeyedPages<>();

    /** Holds one record for an open group: its deadline. */
    private final PagedTree deadlines = new PagedTree(pages);

    private final InternalTimerServiceImpl<?, VoidNamespace> timers;
    private final StoredClocks clocks;
    private final OrderedFloor floor;
    private final Set<RowData> closedClusters = new LinkedHashSet<>();
    private final LastingCounter open;
    private final LastingCounter closed;
    private final LastingCounter late;
    private final LastingCounter violations;
    private final StallWatch stall;
    private long earliestOnTime = Long.MIN_VALUE;

    /** The groups whose deadline is below this are closed. */
    private long clock = Long.MIN_VALUE;

    private @Nullable ThrowingRunnable<Exception> beforeClosing;

    /**
     * Must come before the function opens, as it replaces the store from which that gets its state.
     */
    GroupCloser(
            AbstractStreamOperator<RowData> operator, ClosingPlan plan, OperatorStateStore store)
            throws Exception {
        this.operator = operator;
        this.plan = plan;
        rule = plan.rule();
        CheckpointableKeyedStateBackend<RowData> backend =
                (CheckpointableKeyedStateBackend<RowData>) operator.<RowData>getKeyedStateBackend();
        pages.open(backend, plan.format());
        states = new ClearableStateStore(backend, operator.getRuntimeContext()::createSerializer);
        operator.getRuntimeContext().setKeyedStateStore(states);
        timers =
                (InternalTimerServiceImpl<?, VoidNamespace>)
                        operator.getInternalTimerService(
                                "deadlines", VoidNamespaceSerializer.INSTANCE, this);
        clocks = new StoredClocks(store, backend.getKeyGroupRange());
        floor = new OrderedFloor(rule.amount());
        open = new LastingCounter("entries", store);
        closed = new LastingCounter("closed", store);
        late = new LastingCounter("late", store);
        violations = new LastingCounter("violations", store);
        stall =
                new StallWatch(
                        plan.input(), operator.getProcessingTimeService(), () -> earliestOnTime);
        MetricGroup group = operator.getMetricGroup();
        StallWatch.register(group, stall);
        group.gauge("entriesHeld", open::getCount);
        group.counter("numGroupsClosed", closed);
        group.counter("numLateRows", late);
        group.counter("numViolations", violations);
    }

    /** Whether a row of the current key may reach the function. */
    boolean admits(RowData row) {
        stall.waits();
        if (rule.kind() == ClosingRule.Kind.ORDER && !row.isNullAt(rule.valueField())) {
            floor.note(timeOf(row), plan.keys().numberAt(row, rule.valueField()));
        }
        Tuple known = deadlines.get(Tuple.EMPTY);
        if (known != null) {
            return rule.kind() != ClosingRule.Kind.CLUSTER
                    || fitsCluster(row, known.getLong(0))
                    || rejectViolation(row);
        }
        long deadline = deadlineOf(row);
        if (deadline != NEVER) {
            if (rule.kind() == ClosingRule.Kind.CLUSTER) {
                if (timeOf(row) < clockOfKey()) {
                    return rejectLate(row);
                }
                if (closedClusters.contains(currentKey())) {
                    return rejectViolation(row);
                }
            } else if (deadline < clockOfKey()) {
                return isOnTime(row) ? rejectViolation(row) : rejectLate(row);
            }
            timers.registerEventTimeTimer(VoidNamespace.INSTANCE, deadline);
        }
        deadlines.put(Tuple.EMPTY, Tuple.of(deadline));
        open.inc();
        return true;
    }

    /**
     * Closes what is due.
     *
     * @param flush writes what the function holds back to its state. It runs once, if a group
     *     closes.
     */
    void advance(long watermark, ThrowingRunnable<Exception> flush) throws Exception {
        beforeClosing = flush;
        if (watermark == Long.MAX_VALUE) {
            // The clock goes only as far as the last group, so that a job that is restored on new
            // files can open later ones.
            timers.advanceWatermark(NEVER - 1);
        } else if (watermark != Long.MIN_VALUE) {
            earliestOnTime =
                    Math.max(earliestOnTime, Shift.add(watermark, -plan.lateness().allowed()));
            stall.watermarkMayHaveMoved();
            clock =
                    Math.max(
                            clock,
                            rule.kind() == ClosingRule.Kind.ORDER
                                    ? floor.advance(earliestOnTime)
                                    : earliestOnTime);
            if (clock != Long.MIN_VALUE) {
                timers.advanceWatermark(clock - 1);
            }
        }
    }

    @Override
    public void onEventTime(InternalTimer<RowData, VoidNamespace> timer) throws Exception {
        if (beforeClosing != null) {
            beforeClosing.run();
            beforeClosing = null;
            operator.setCurrentKey(timer.getKey());
        }
        states.clearCurrentKey();
        deadlines.remove(Tuple.EMPTY);
        clock = Math.max(clock, timer.getTimestamp() + 1);
        open.dec();
        closed.inc();
        if (rule.kind() == ClosingRule.Kind.CLUSTER
                && closedClusters.add(timer.getKey())
                && closedClusters.size() > REMEMBERED_CLUSTERS) {
            closedClusters.remove(closedClusters.iterator().next());
        }
    }

    @Override
    public void onProcessingTime(InternalTimer<RowData, VoidNamespace> timer) {
        throw new IllegalStateException("Groups do not close in processing time.");
    }

    void save() throws Exception {
        pages.flush();
        clocks.save(clock);
        for (LastingCounter counter : List.of(open, closed, late, violations)) {
            counter.save();
        }
    }

    void publish() {
        late.publish(operator, "rows late");
        violations.publish(operator, "violations");
    }

    private long deadlineOf(RowData row) {
        if (rule.kind() == ClosingRule.Kind.CLUSTER) {
            return plan.keys().hasNullIn(rule.horizons().get(0), row)
                    ? NEVER
                    : Shift.add(timeOf(row), rule.amount());
        }
        long least = NEVER;
        for (Horizon horizon : rule.horizons()) {
            least = Math.min(least, plan.keys().horizonOf(horizon, row));
        }
        return least;
    }

    private boolean fitsCluster(RowData row, long deadline) {
        return deadline == NEVER
                || Math.abs(timeOf(row) - (deadline - rule.amount())) <= rule.amount();
    }

    private boolean isOnTime(RowData row) {
        return rule.time().cell() >= 0
                && timeOf(row)
                        >= (rule.kind() == ClosingRule.Kind.ORDER ? earliestOnTime : clockOfKey());
    }

    private long timeOf(RowData row) {
        int field = rule.time().cell();
        return row.isNullAt(field)
                ? NEVER
                : Shift.add(plan.keys().numberAt(row, field), rule.time().amount());
    }

    private RowData currentKey() {
        return (RowData) operator.getCurrentKey();
    }

    private long clockOfKey() {
        int keyGroups = operator.getRuntimeContext().getTaskInfo().getMaxNumberOfParallelSubtasks();
        return Math.max(
                clock,
                clocks.restored(KeyGroupRangeAssignment.assignToKeyGroup(currentKey(), keyGroups)));
    }

    private boolean rejectLate(RowData row) {
        late.inc();
        if (plan.lateness().rows() == LateRows.DROP) {
            return false;
        }
        throw new IllegalStateException(
                "A row is late: the watermark of "
                        + plan.input()
                        + " has passed its group "
                        + plan.printer().describe(row)
                        + ". Delay the watermark, raise 'weir.allowed-lateness', or set"
                        + " 'weir.late-rows' to 'drop'.");
    }

    private boolean rejectViolation(RowData row) {
        violations.inc();
        if (plan.dropsViolations()) {
            return false;
        }
        throw new IllegalStateException(
                "A row of the group "
                        + plan.printer().describe(row)
                        + " contradicts '"
                        + rule.declaration()
                        + "'. Correct the declaration, or set 'weir.on-violation' to 'drop' to drop"
                        + " and count such rows.");
    }
}
