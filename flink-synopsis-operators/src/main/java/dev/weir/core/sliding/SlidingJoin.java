package dev.weir.core.sliding;

import dev.weir.core.sliding.Retention.Clock;
import dev.weir.core.sliding.StoredRow.Mark;
import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Joins two streams from stored rows, in whichever partition the tree shows at the time of a call.
 * It returns only inserts: a row without a partner is returned when it leaves.
 */
public final class SlidingJoin {
    private final SlidingSpec spec;
    private final Clocks clocks;
    private final Listener listener;
    private final LongSupplier sequences;
    private final @Nullable Budget<?> budget;
    private final @Nullable RecallEstimate recall;
    private final RowStore[] stores;
    private final Gate gate;
    private final Counts counts = new Counts();
    private final boolean tracksMatches;

    /** Whether a partner can only give a result, which lets the innermost loop skip all else. */
    private final boolean pairsPlainly;

    /** Holds one timer for each key and side, at its earliest deadline. */
    public interface Timers {
        /** {@link Long#MAX_VALUE} stands for no timer. */
        void move(int side, long from, long to);
    }

    /** Knows the payloads, and receives the results. */
    public interface Listener {
        /** Whether the query's other conditions hold for the arrival and a stored row. */
        boolean matches(StoredRow partner);

        void pair(StoredRow partner);

        /** Returns a row on its own. Its first cells are those that it arrived with. */
        void single(int side, Tuple cells, byte[] payload);
    }

    public SlidingJoin(
            SlidingSpec spec,
            Clocks clocks,
            PagedTree tree,
            Timers timers,
            Listener listener,
            Admission admission,
            LongSupplier sequences,
            @Nullable Budget<?> budget) {
        this.spec = spec;
        this.clocks = clocks;
        this.listener = listener;
        this.sequences = sequences;
        this.budget = budget;
        recall = spec.estimatesRecall() ? new RecallEstimate(clocks) : null;
        stores =
                new RowStore[] {
                    new RowStore(spec, 0, tree, timers), new RowStore(spec, 1, tree, timers)
                };
        gate = new Gate(spec, clocks, stores, admission);
        tracksMatches = spec.tracksMatches();
        pairsPlainly = spec.onlyPairs() && spec.windows().isEmpty();
    }

    public Counts counts() {
        return counts;
    }

    public @Nullable RecallEstimate recall() {
        return recall;
    }

    /** Joins a row, and then holds it if it can still match. */
    public void arrive(Arrival arrival) {
        Gate.Entry entry = gate.enter(arrival);
        if (entry == Gate.Entry.DROPPED
                || (spec.kind() == JoinKind.SEMI_BY_BEST
                        && arrival.side() == 1
                        && !displacesBest(arrival))) {
            return;
        }
        int side = arrival.side();
        long sequence = sequences.getAsLong();
        long key = budget == null && recall == null ? 0 : keyHashOf(arrival.key(), sequence);
        Meeting meeting = new Meeting(arrival, entry == Gate.Entry.STRANDED);
        if (budget != null) {
            budget.policy().arrived(side, key);
        }
        if (arrival.canMatch()) {
            if (recall != null) {
                recall.count(side, key, listener::matches, partner -> isInWindow(arrival, partner));
            }
            stores[1 - side].candidatesFor(arrival, pairsPlainly ? meeting::pair : meeting::visit);
            if (budget != null) {
                budget.reportMatches();
            }
        }
        StoredRow held = hold(meeting, sequence, key);
        long window = spec.side(side).retention().rows();
        StoredRow pushedOut =
                window > 0 ? stores[side].slide(arrival.partition(), window, held) : null;
        if (pushedOut != null) {
            stores[side].remove(pushedOut);
            evicted(pushedOut, pushedOut.hasMatched());
        }
    }

    /** Frees the rows of the current key whose deadline is at or below a time. */
    public void expire(int side, long time) {
        stores[side].expire(
                time,
                row -> {
                    clocks.evicted(side, row.deadline());
                    evicted(row, row.hasMatched());
                });
    }

    /**
     * Ends the input for the current key, and returns the rows that have found no partner. They
     * stay stored, as the job can be restored on more input.
     */
    public void finish() {
        for (int side = 0; side < 2; side++) {
            boolean isReturned = spec.kind().returnsUnmatched(side);
            if (isReturned || spec.side(side).promises().isChild()) {
                RowStore store = stores[side];
                store.forEach(
                        row -> {
                            if (!row.hasMatched()) {
                                unmatched(row.side(), row.content(), row.payload());
                                store.mark(row, isReturned ? Mark.RETURNED : Mark.MATCHED);
                            }
                            return true;
                        });
            }
        }
    }

    /** Takes the {@link SlidingSpec#format} under which the restored rows were saved. */
    public Relayout relayoutFrom(String savedFormat) {
        return new Relayout(spec, clocks, stores, savedFormat);
    }

    /** Gives up a row of the current key. */
    public void shed(int side, Tuple address) {
        StoredRow row = Objects.requireNonNull(stores[side].get(address));
        stores[side].remove(row);
        released(row);
        counts.shed++;
    }

    public void forEachRow(Consumer<StoredRow> action) {
        for (RowStore store : stores) {
            store.forEach(
                    row -> {
                        action.accept(row);
                        return true;
                    });
        }
    }

    /** What a policy takes for a row's key. Without equalities, each row is a key of its own. */
    public long keyHashOf(Value key, long sequence) {
        return spec.hasKey() ? Arrival.hashOf(key) : Arrival.mix(sequence);
    }

    /**
     * Frees the right row of the current key, if the arrival can match more. Says whether it can.
     */
    private boolean displacesBest(Arrival arrival) {
        RangeIndex index = spec.side(1).index();
        if (!arrival.canMatch() || arrival.cells().isNull(index.cell())) {
            return false;
        }
        StoredRow best = stores[1].first();
        if (best == null) {
            return true;
        }
        int order = arrival.cells().compareCell(index.cell(), best.content(), index.cell());
        boolean isBetter = index.lows().isEmpty() ? order < 0 : order > 0;
        if (isBetter) {
            stores[1].remove(best);
            evicted(best, true);
        }
        return isBetter;
    }

    private @Nullable StoredRow hold(Meeting meeting, long sequence, long key) {
        Arrival arrival = meeting.arrival;
        int side = arrival.side();
        boolean canMatchLater = meeting.canMatchLater();
        boolean isPast = isPast(side, meeting.deadline);
        boolean holds = canMatchLater && meeting.deadline > Long.MIN_VALUE && !isPast;
        if (canMatchLater && isPast && meeting.deadline != RowStore.NEVER) {
            clocks.evicted(side, meeting.deadline);
        }
        boolean isSampled = canMatchLater && recall != null && recall.samples(sequence);
        StoredRow row = holds || isSampled ? keep(meeting, sequence, key, holds) : null;
        if (recall != null && row != null && isSampled) {
            recall.add(
                    row,
                    key,
                    Shift.least(
                            spec.side(side).retention().lastMatch(),
                            arrival.cells(),
                            Long.MAX_VALUE),
                    holds);
        }

        if (!holds && meeting.mark() == Mark.UNMATCHED && tracksMatches) {
            unmatched(side, arrival.cells(), arrival.payload().get());
        }
        return holds ? row : null;
    }

    /** Makes a record of the arrival, and stores it if it is to be held. */
    private StoredRow keep(Meeting meeting, long sequence, long key, boolean holds) {
        Arrival arrival = meeting.arrival;
        Tuple content =
                StoredRow.contentOf(
                        arrival.cells(), meeting.deadline, meeting.mark(), arrival.payload().get());
        if (!holds) {
            return new StoredRow(Tuple.of(arrival.side(), sequence), content);
        }
        StoredRow row =
                stores[arrival.side()].add(arrival.key(), sequence, content, meeting.deadline);
        counts.added++;
        if (budget != null) {
            budget.add(row, key, meeting.hasMatched);
        }
        return row;
    }

    private boolean isPast(int side, long deadline) {
        long clock = clocks.of(side);
        return deadline < clock || clock == Long.MAX_VALUE;
    }

    private long deadlineOf(Arrival arrival) {
        Retention kept = spec.side(arrival.side()).retention();
        if (kept.clock() == Clock.PROCESSING_TIME) {
            return Shift.add(clocks.of(arrival.side()), kept.span());
        }
        return kept.deadlineOf(arrival.cells());
    }

    private boolean isInWindow(Arrival arrival, StoredRow partner) {
        for (Limit window : spec.windows()) {
            if (!window.holds(arrival.side(), arrival.cells(), partner.content())) {
                return false;
            }
        }
        return true;
    }

    private void evicted(StoredRow row, boolean hasMatched) {
        released(row);
        counts.evicted++;
        if (!hasMatched && tracksMatches) {
            unmatched(row.side(), row.content(), row.payload());
        }
    }

    private void released(StoredRow row) {
        counts.added--;
        if (budget != null) {
            budget.remove(row);
        }
        if (recall != null) {
            recall.released(row.sequence());
        }
    }

    private void unmatched(int side, Tuple cells, byte[] payload) {
        counts.unmatched++;
        counts.orphans += spec.side(side).promises().isChild() ? 1 : 0;
        if (spec.kind().returnsUnmatched(side)) {
            listener.single(side, cells, payload);
        }
    }

    /** One arrival's walk over its candidates. */
    private final class Meeting {
        private final Arrival arrival;
        private final SideSpec own;
        private final SideSpec other;
        private long deadline;
        private boolean hasMatched;

        /** Whether no later row can add to its results. */
        private boolean isSettled;

        /** Whether it has been counted for partners that it may have lost. */
        private boolean isStranded;

        Meeting(Arrival arrival, boolean isStranded) {
            this.isStranded = isStranded;
            this.arrival = arrival;
            own = spec.side(arrival.side());
            other = spec.side(1 - arrival.side());
            deadline = deadlineOf(arrival);
        }

        Mark mark() {
            return hasMatched || isStranded ? Mark.MATCHED : Mark.UNMATCHED;
        }

        boolean canMatchLater() {
            int ordered = own.index().cell();
            return arrival.canMatch()
                    && !isSettled
                    && !(ordered >= 0 && arrival.cells().isNull(ordered));
        }

        boolean pair(StoredRow partner) {
            if (listener.matches(partner)) {
                emit(partner);
            }
            return true;
        }

        boolean visit(StoredRow partner) {
            // Timers on the processing clock can fire a little late.
            boolean isHeld =
                    other.retention().clock() != Clock.PROCESSING_TIME
                            || !isPast(partner.side(), partner.deadline());
            boolean matches = isHeld && isInWindow(arrival, partner) && listener.matches(partner);
            if (matches && tracksMatches && partner.mark() == Mark.RETURNED) {
                // The pair would contradict the row that has already been returned.
                if (!isStranded) {
                    gate.missedItsPartner(arrival);
                }
                isStranded = true;
                return true;
            }
            boolean settlesLeft = matches && !spec.kind().returnsPairs();
            if (matches) {
                emit(partner);
            }
            isSettled |= other.promises().unique() || (settlesLeft && arrival.side() == 0);
            if (other.promises().isClustered()) {
                deadline = Math.min(deadline, endOfCluster(other, partner.content()));
            }
            update(
                    partner,
                    matches,
                    own.promises().unique() || (settlesLeft && arrival.side() == 1));
            return !(settlesLeft && arrival.side() == 0)
                    || own.promises().unique()
                    || own.promises().isClustered();
        }

        private void emit(StoredRow partner) {
            if (spec.kind().returnsPairs()) {
                listener.pair(partner);
            } else if (spec.kind().isSemi() && arrival.side() == 1) {
                listener.single(0, partner.content(), partner.payload());
            } else if (spec.kind().isSemi() && !hasMatched) {
                listener.single(0, arrival.cells(), arrival.payload().get());
            }
            hasMatched = true;
            if (budget != null) {
                budget.matched(partner);
            }
        }

        private void update(StoredRow partner, boolean matches, boolean settlesPartner) {
            RowStore store = stores[partner.side()];
            Mark mark = matches ? Mark.MATCHED : partner.mark();
            long end =
                    own.promises().isClustered()
                            ? endOfCluster(own, arrival.cells())
                            : RowStore.NEVER;
            if (settlesPartner) {
                if (budget != null) {
                    budget.reportMatches();
                }
                store.remove(partner);
                evicted(partner, mark != Mark.UNMATCHED);
            } else if (end < partner.deadline()) {
                store.remove(partner);
                StoredRow moved =
                        store.add(
                                arrival.key(),
                                partner.sequence(),
                                partner.contentWith(end, mark),
                                end);
                if (budget != null) {
                    budget.moved(moved);
                }
            } else if (tracksMatches && mark != partner.mark()) {
                store.mark(partner, mark);
            }
        }

        private long endOfCluster(SideSpec side, Tuple cells) {
            long time = Shift.least(side.eventTimes(), cells, RowStore.NEVER);
            return time == RowStore.NEVER ? time : Shift.add(time, side.promises().clusterSpan());
        }
    }
}
