package dev.weir.planner.decide;

import dev.weir.WeirOptions.Reaction;
import dev.weir.config.Consent;
import dev.weir.config.Settings;
import dev.weir.core.sliding.JoinKind;
import dev.weir.core.sliding.Limit;
import dev.weir.core.sliding.Promises;
import dev.weir.core.sliding.RangeIndex;
import dev.weir.core.sliding.Retention;
import dev.weir.core.sliding.Retention.Clock;
import dev.weir.core.sliding.Shift;
import dev.weir.core.sliding.SideSpec;
import dev.weir.core.sliding.SlidingSpec;
import dev.weir.planner.extract.Differences.Difference;
import dev.weir.planner.extract.EventTime;
import dev.weir.planner.extract.FlinkInternals;
import dev.weir.planner.extract.TwoWayJoin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.plan.nodes.exec.spec.IntervalJoinSpec.WindowBounds;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;
import org.jspecify.annotations.Nullable;

/**
 * One way to run a join on stored rows. Conditions, declarations and windows are all differences,
 * and their closure says when a row can be freed.
 */
public final class SlidingLayout {
    private final TwoWayJoin join;
    private final @Nullable Constraints constraints;
    private final @Nullable Windows windows;
    private final Cells cells;
    private final TimeClosure closure;
    private final TimeClosure ofQuery;
    private final List<Retention> retentions = new ArrayList<>();
    private final SlidingSpec spec;
    private final List<EventTime> outputTimes = new ArrayList<>();
    private long watermarkDelay;

    /**
     * Lays a join out.
     *
     * @param trustsWatermarks whether the query's own conditions may free rows
     * @param maxRows zero for no cap
     */
    SlidingLayout(
            TwoWayJoin join,
            Settings settings,
            boolean trustsWatermarks,
            @Nullable Constraints constraints,
            @Nullable Windows windows,
            long maxRows) {
        this(
                join,
                settings,
                trustsWatermarks,
                constraints,
                windows,
                maxRows,
                JoinKind.valueOf(join.original().getJoinType().name()));
    }

    static SlidingLayout ofBestWitness(TwoWayJoin join, Settings settings) {
        return new SlidingLayout(join, settings, false, null, null, 0, JoinKind.SEMI_BY_BEST);
    }

    private SlidingLayout(
            TwoWayJoin join,
            Settings settings,
            boolean trustsWatermarks,
            @Nullable Constraints constraints,
            @Nullable Windows windows,
            long maxRows,
            JoinKind kind) {
        this.join = join;
        this.constraints = constraints;
        this.windows = windows;
        cells = new Cells(join);
        Map<Difference, String> declared =
                constraints == null ? Map.of() : constraints.differences();
        List<Difference> added = windows == null ? List.of() : windows.differences();
        List<Difference> promised = new ArrayList<>(join.differences());
        promised.addAll(declared.keySet());
        List<Difference> relied = new ArrayList<>(trustsWatermarks ? promised : List.of());
        relied.addAll(added);
        closure = new TimeClosure(relied);
        ofQuery = new TimeClosure(promised);
        List.of(0, 1).forEach(side -> retentions.add(retentionOf(side)));
        List<Promises> promises = List.of(promisesOf(0), promisesOf(1));
        List<Limit> windowLimits =
                added.stream().map(d -> cells.limitOf(d, "weir.fallback.window")).toList();
        List<Limit> declaredLimits = new ArrayList<>();
        declared.forEach((difference, key) -> declaredLimits.add(cells.limitOf(difference, key)));
        List<Difference> indexable = new ArrayList<>(join.differences());
        indexable.addAll(added);
        // A promise about a key is acted on when any row with that key is met.
        boolean visitsWholeKeys = promises.stream().anyMatch(p -> p.unique() || p.isClustered());
        List<RangeIndex> indexes =
                IntStream.range(0, 2)
                        .mapToObj(
                                s ->
                                        visitsWholeKeys
                                                ? RangeIndex.NONE
                                                : RangeIndexes.choose(join, s, indexable, cells))
                        .toList();
        List<List<Shift>> times = List.of(eventTimesOf(0), eventTimesOf(1));
        List<SideSpec> sides =
                IntStream.range(0, 2)
                        .mapToObj(
                                s ->
                                        new SideSpec(
                                                join.side(s).facts().name(),
                                                cells.namesOf(s),
                                                times.get(s),
                                                retentions.get(s),
                                                indexes.get(s),
                                                promises.get(s)))
                        .toList();
        Consent consent = settings.consent();
        int keys = join.spec().getJoinKeySize();
        spec =
                new SlidingSpec(
                        kind,
                        sides,
                        keys > 0,
                        stateKeys().size() < keys,
                        windowLimits,
                        declaredLimits,
                        new SlidingSpec.Lateness(
                                consent.lateRows(), consent.allowedLateness().toMillis()),
                        settings.onViolation() == Reaction.DROP,
                        maxRows,
                        consent.policy());
        List.of(0, 1).forEach(this::addOutputTimes);
    }

    public TwoWayJoin join() {
        return join;
    }

    public SlidingSpec spec() {
        return spec;
    }

    public Cells cells() {
        return cells;
    }

    /** The event times that results keep, as terms. */
    public List<EventTime> outputTimes() {
        return outputTimes;
    }

    /** How far the watermark must be held back for those. */
    public long watermarkDelay() {
        return watermarkDelay;
    }

    /** The fields of a side's base that divide its window of rows. */
    public List<RexNode> partitionOf(int side) {
        return windows == null ? List.of() : windows.partitionOf(side);
    }

    /** The equalities by which rows are partitioned. A window of rows must not be split by them. */
    public List<Integer> stateKeys() {
        return IntStream.range(0, join.spec().getJoinKeySize())
                .filter(key -> keepsWindowWhole(0, key) && keepsWindowWhole(1, key))
                .boxed()
                .toList();
    }

    private boolean keepsWindowWhole(int side, int key) {
        return retentions.get(side).rows() == 0
                || partitionOf(side).stream()
                        .anyMatch(
                                field ->
                                        join.term(side, field)
                                                .equals(
                                                        join.term(
                                                                side, join.keysOf(side).get(key))));
    }

    private Retention retentionOf(int side) {
        long rows = windows == null ? 0 : windows.rowsOf(side);
        List<Shift> lastMatch = deadlinesByTime(ofQuery, side);
        Duration span = processingSpanOf(side);
        if (span != null) {
            return new Retention(
                    Clock.PROCESSING_TIME, List.of(), span.toMillis(), rows, lastMatch);
        }
        List<Shift> byTime = deadlinesByTime(closure, side);
        RexNode ordered =
                constraints == null || !byTime.isEmpty()
                        ? null
                        : constraints.orderedTermOf(1 - side);
        List<Shift> byValue =
                ordered == null ? List.of() : deadlines(closure, side, Map.of(ordered, 0L));
        if (!byValue.isEmpty()) {
            return new Retention(Clock.ORDERED_VALUE, byValue, 0, rows, lastMatch);
        }
        boolean closesClusters =
                constraints != null
                        && !join.side(1 - side).eventTimes().isEmpty()
                        && constraints.promisesOf(1 - side, cells, false, true).isClustered();
        return new Retention(
                byTime.isEmpty() && !closesClusters ? Clock.NONE : Clock.EVENT_TIME,
                byTime,
                0,
                rows,
                lastMatch);
    }

    private @Nullable Duration processingSpanOf(int side) {
        if (join.original() instanceof StreamPhysicalIntervalJoin interval
                && !FlinkInternals.boundsOf(interval).isEventTime()) {
            WindowBounds bounds = FlinkInternals.boundsOf(interval);
            return Duration.ofMillis(
                    side == 0 ? -bounds.getLeftLowerBound() : bounds.getLeftUpperBound());
        }
        return windows == null ? null : windows.processingSpanOf(side);
    }

    private List<Shift> deadlinesByTime(TimeClosure known, int side) {
        Map<RexNode, Long> lags = new LinkedHashMap<>();
        join.side(1 - side)
                .eventTimes()
                .forEach(time -> lags.put(join.term(1 - side, time.expression()), time.lag()));
        return deadlines(known, side, lags);
    }

    /** For each own term, the clock's time after which no row of the other side can reach it. */
    private List<Shift> deadlines(TimeClosure known, int side, Map<RexNode, Long> clocks) {
        Map<RexNode, Long> amounts = new LinkedHashMap<>();
        for (RexNode own : known.terms()) {
            clocks.forEach(
                    (clock, lag) -> {
                        Long gap = join.sideOf(own) == side ? known.gap(clock, own) : null;
                        if (gap != null) {
                            amounts.merge(own, lag - gap, Math::min);
                        }
                    });
        }
        // One deadline lets the rows be kept in its order, so those that an event time beats go.
        for (EventTime time : join.side(side).eventTimes()) {
            RexNode term = join.term(side, time.expression());
            Long amount = amounts.get(term);
            if (amount != null) {
                amounts.entrySet()
                        .removeIf(
                                other -> {
                                    Long gap =
                                            other.getKey().equals(term)
                                                    ? null
                                                    : known.gap(term, other.getKey());
                                    return gap != null && amount <= gap + other.getValue();
                                });
            }
        }
        return amounts.entrySet().stream()
                .map(each -> new Shift(cells.cellOf(each.getKey()), each.getValue()))
                .toList();
    }

    private Promises promisesOf(int side) {
        Clock freesPartners = retentions.get(1 - side).clock();
        return constraints == null
                ? Promises.NONE
                : constraints.promisesOf(
                        side,
                        cells,
                        freesPartners == Clock.ORDERED_VALUE,
                        freesPartners == Clock.EVENT_TIME);
    }

    /** A side's rows can be late only if its watermark frees the other side's. */
    private List<Shift> eventTimesOf(int side) {
        Clock clock = retentions.get(1 - side).clock();
        boolean isRelied =
                clock == Clock.EVENT_TIME
                        || clock == Clock.ORDERED_VALUE
                        || retentions.get(side).clock() == Clock.EVENT_TIME;
        return join.side(side).eventTimes().stream()
                .filter(time -> isRelied)
                .map(
                        time ->
                                new Shift(
                                        cells.cellOf(join.term(side, time.expression())),
                                        time.lag()))
                .toList();
    }

    /** A held row is returned when the other side's time is no further on than its own allows. */
    private void addOutputTimes(int side) {
        if (retentions.get(side).clock() != Clock.EVENT_TIME
                || (side == 1 && !spec.kind().returnsPairs())) {
            return;
        }
        for (EventTime own : join.side(side).eventTimes()) {
            RexNode term = join.term(side, own.expression());
            List<Long> lags = new ArrayList<>();
            for (EventTime other : join.side(1 - side).eventTimes()) {
                Long gap = closure.gap(join.term(1 - side, other.expression()), term);
                if (gap != null) {
                    lags.add(Math.max(0, other.lag() - gap - own.lag()));
                }
            }
            if (!lags.isEmpty()) {
                outputTimes.add(own.at(term));
                // Flink's operators take a row right at the watermark to be late.
                watermarkDelay =
                        Math.max(
                                watermarkDelay,
                                Collections.min(lags) + spec.lateness().allowed() + 1);
            }
        }
    }
}
