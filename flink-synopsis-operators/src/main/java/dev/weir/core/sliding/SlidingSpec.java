package dev.weir.core.sliding;

import dev.weir.core.admission.LateRows;
import dev.weir.core.admission.Lateness;
import dev.weir.core.shedding.SheddingPolicy;
import dev.weir.core.time.Shift;
import java.io.Serializable;
import java.util.List;
import java.util.StringJoiner;

/**
 * All that decides what a sliding join does.
 *
 * @param sides the left, then the right
 * @param hasKey whether the join has equalities
 * @param keyInIndex whether the state is partitioned by less than all of them
 * @param windows conditions that the user has accepted in addition to the query's
 * @param declared conditions that hold by a declaration
 * @param maxRows the cap over all subtasks, or zero
 * @param maxBytes the budget that it shares with the job's other joins that have one, or zero
 */
public record SlidingSpec(
        JoinKind kind,
        List<SideSpec> sides,
        boolean hasKey,
        boolean keyInIndex,
        List<Limit> windows,
        List<Limit> declared,
        Lateness lateness,
        boolean dropsViolations,
        long maxRows,
        long maxBytes,
        SheddingPolicy policy)
        implements Serializable {

    /** The lines of the {@link #format} that say how and how long rows are held, and not which. */
    public static final List<String> LAYOUT_LINES = List.of("cells ", "kept by ", "unique ");

    /** A stored row has six cells or more, in two tuples. */
    private static final int LEAST_ROW_BYTES = 8;

    private static final int STEPS_PER_SPAN = 16;

    /** Without a budget in bytes. */
    public SlidingSpec(
            JoinKind kind,
            List<SideSpec> sides,
            boolean hasKey,
            boolean keyInIndex,
            List<Limit> windows,
            List<Limit> declared,
            Lateness lateness,
            boolean dropsViolations,
            long maxRows,
            SheddingPolicy policy) {
        this(
                kind,
                sides,
                hasKey,
                keyInIndex,
                windows,
                declared,
                lateness,
                dropsViolations,
                maxRows,
                0,
                policy);
    }

    public SideSpec side(int side) {
        return sides.get(side);
    }

    public boolean isCapped() {
        return maxRows > 0 || maxBytes > 0;
    }

    /** The most rows that its caps leave room for. */
    public long mostRows() {
        return Math.min(
                maxRows > 0 ? maxRows : Long.MAX_VALUE,
                maxBytes > 0 ? maxBytes / LEAST_ROW_BYTES : Long.MAX_VALUE);
    }

    /** The most timers that one key of its state has. */
    public int timersPerKey() {
        return (int)
                sides.stream()
                        .filter(side -> side.retention().clock() != Retention.Clock.NONE)
                        .count();
    }

    /** Whether a partner can only give a result, and nothing happens when a row leaves. */
    public boolean onlyPairs() {
        return kind == JoinKind.INNER
                && !tracksMatches()
                && sides.stream()
                        .noneMatch(
                                side ->
                                        side.promises().unique()
                                                || side.promises().isClustered()
                                                || side.retention().clock()
                                                        == Retention.Clock.PROCESSING_TIME);
    }

    /**
     * The steps of its clock in which the rows of a side are evicted. A key's rows cost less to
     * evict together, so where no result or cap depends on the moment, they stay a little longer.
     */
    public long expiryStep(int side) {
        long span =
                side(side).retention().deadlines().stream()
                        .mapToLong(Shift::amount)
                        .min()
                        .orElse(0);
        return onlyPairs() && !isApproximate() ? Math.max(1, span / STEPS_PER_SPAN) : 1;
    }

    /**
     * Whether the wall clock may decide when rows that are due leave. Until then a late row that is
     * kept would meet them, and a declaration would be tested with them.
     */
    public boolean ignoresDueRows() {
        return onlyPairs()
                && !isApproximate()
                && lateness.rows() != LateRows.KEEP
                && declared.stream().allMatch(Limit::isWithinOneRow);
    }

    /** Whether it gives up results that the query has. */
    public boolean isApproximate() {
        return isCapped() || hasWindow();
    }

    /** Whether it has a window that the query has not. */
    public boolean hasWindow() {
        return hasWindowOfTime(0) || hasWindowOfTime(1) || hasWindowOfRows();
    }

    public boolean hasWindowOfRows() {
        return sides.stream().anyMatch(side -> side.retention().rows() > 0);
    }

    boolean hasWindowOfTime(int side) {
        Retention kept = side(side).retention();
        return !windows.isEmpty()
                || (kept.clock() == Retention.Clock.PROCESSING_TIME && !kept.isSpanOfQuery());
    }

    boolean isInWindow(Arrival arrival, StoredRow partner, StandIns standIns) {
        for (Limit window : windows) {
            if (!window.holds(arrival.side(), arrival.cells(), partner.content(), standIns)) {
                return false;
            }
        }
        return true;
    }

    /** Whether it can lose results and invent none, so that it has a recall. */
    public boolean estimatesRecall() {
        return isApproximate() && kind.toleratesLoss();
    }

    /** Whether it notes which rows have matched, which costs a write. */
    public boolean tracksMatches() {
        return kind.returnsUnmatched(0)
                || kind.returnsUnmatched(1)
                || sides.stream().anyMatch(side -> side.promises().isChild());
    }

    /**
     * Says which rows the state holds, and how. Savepoints hold this text. If only its {@link
     * #LAYOUT_LINES} differ at a restore, the rows are {@linkplain Relayout stored anew}.
     */
    public String format() {
        StringJoiner lines =
                new StringJoiner("\n")
                        .add(kind.name() + (keyInIndex ? " with the key in the index" : ""));
        for (SideSpec side : sides) {
            Retention kept = side.retention();
            Promises promises = side.promises();
            lines.add("cells " + side.storedCells() + " ordered by " + side.index().cell());
            lines.add(
                    "kept by "
                            + kept.clock().name()
                            + " until "
                            + kept.deadlines()
                            + " for "
                            + kept.span()
                            + " ms and "
                            + kept.rows()
                            + " rows");
            lines.add(
                    "unique "
                            + promises.unique()
                            + " clustered "
                            + promises.clusterSpan()
                            + " ordered "
                            + promises.orderedCell()
                            + " within "
                            + promises.orderedSlack());
        }
        return lines.toString();
    }
}
