package dev.weir.runtime.fold;

import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.flink.JoinRows;
import dev.weir.runtime.fold.HeldChanges.Change;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Drops the changes of a regular join's inputs that undo or replace each other. The join gets the
 * rest of one input and then of the other, as it could have from the network. The padded input is
 * last, so that a row is not padded for a partner that is in the same batch.
 *
 * <p>An input may have retractions or upserts, and its row kinds do not tell which: an outer join
 * sends an upsert as an insert. So each rule holds for both, or asks what the join has stored.
 */
final class JoinBatch implements Batch {
    private final KeyCache cache;
    private final Side[] sides;
    private final int last;

    /** Marks the keys that the last input has changed in this batch. */
    private Object mark = new Object();

    /** The changes of the other input that have overtaken one of those. */
    private int overtaking;

    /** Takes the input whose rows are padded, if only one's are. */
    JoinBatch(KeyCache cache, int last, Side... sides) {
        this.cache = cache;
        this.last = last;
        this.sides = sides;
    }

    /** Nothing can undo an insert in a join of inserts, so its results never wait. */
    @Override
    public boolean canStartWith(RowData row) {
        return row.getRowKind() != RowKind.INSERT;
    }

    @Override
    public void add(int input, RowData key, RowData row) throws Exception {
        if (input == last) {
            cache.attach(mark, 0);
        } else if (mark.equals(cache.current().attachment())) {
            overtaking++;
        }
        sides[input].add(key, row);
    }

    @Override
    public int size() {
        return sides[0].changes.size() + sides[1].changes.size();
    }

    @Override
    public long bytes() {
        return sides[0].changes.bytes() + sides[1].changes.bytes();
    }

    @Override
    public boolean hasPaid(int rows) {
        return HeldChanges.paysToSpare(rows - size() + overtaking, rows);
    }

    @Override
    public void drain(Folding.Keys keys) throws Exception {
        mark = new Object();
        overtaking = 0;
        sides[1 - last].drain();
        sides[last].drain();
    }

    /** Where the join stores a row. */
    private record Place(RowData key, RowData address) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Place place
                    && address.equals(place.address)
                    && key.equals(place.key);
        }

        @Override
        public int hashCode() {
            return 31 * key.hashCode() + address.hashCode();
        }
    }

    /** The changes of one input. */
    static final class Side {
        private final HeldChanges changes;
        private final JoinRows stored;
        private final Map<Place, Change> latest = new HashMap<>();

        /** Once it has sent a -U, no row of it replaces another, not even one of the same key. */
        private boolean retracts;

        Side(HeldChanges changes, JoinRows stored) {
            this.changes = changes;
            this.stored = stored;
        }

        private void add(RowData key, RowData arrived) throws Exception {
            RowKind kind = arrived.getRowKind();
            retracts |= kind == RowKind.UPDATE_BEFORE;
            BinaryRowData row = changes.keep(arrived);
            Place place = new Place(key, stored.keyOf(row));
            Change earlier = latest.get(place);
            boolean followsAtOnce = earlier != null && changes.isLast(earlier);
            Change change = changes.add(kind, row);
            latest.put(place, change);
            if (earlier == null) {
                return;
            }
            if (earlier.adds() && change.adds() && stored.hasUniqueKey() && !retracts) {
                change.kind = earlier.kind == RowKind.INSERT ? RowKind.INSERT : kind;
                change.previous = earlier.previous;
                changes.drop(earlier);
            } else if (areOpposites(earlier, change)
                    && (earlier.adds()
                            ? wasFree(place, earlier)
                            : followsAtOnce && wasStored(place, earlier))) {
                changes.drop(earlier);
                changes.drop(change);
                latest.compute(place, (any, dropped) -> earlier.previous);
                if (kind == RowKind.DELETE
                        && earlier.previous != null
                        && earlier.previous.kind == RowKind.UPDATE_BEFORE) {
                    // An outer join ends an update with a +I. A sink may ignore the -U that is
                    // left.
                    earlier.previous.kind = RowKind.DELETE;
                }
            } else {
                change.previous = earlier;
            }
        }

        /** A +U and a -D are none, as a sink may ignore the -U that would then end a row. */
        private static boolean areOpposites(Change one, Change other) {
            Change adding = one.adds() ? one : other;
            Change retracting = one.adds() ? other : one;
            return one.adds() != other.adds()
                    && !(adding.kind == RowKind.UPDATE_AFTER && retracting.kind == RowKind.DELETE)
                    && Objects.equals(one.row, other.row);
        }

        /**
         * Whether a retraction has taken a row that the join has, which a changelog that starts in
         * the middle need not. The row can then stay if it comes back at once. Otherwise another
         * row may have had its key in the sink meanwhile, and would delete that when it goes.
         */
        private boolean wasStored(Place place, Change retraction) throws Exception {
            JoinRows.Held held = retraction.previous == null ? stored.get(place.address) : null;
            return held != null && held.row().equals(retraction.row);
        }

        /** Whether a new row has replaced none, as an upsert may. */
        private boolean wasFree(Place place, Change added) throws Exception {
            if (!stored.hasUniqueKey()) {
                return true;
            }
            // A row whose key has a NULL is not even stored.
            return added.previous != null
                    ? !added.previous.adds()
                    : !hasNull(place.key) && stored.get(place.address) == null;
        }

        private static boolean hasNull(RowData key) {
            for (int i = 0; i < key.getArity(); i++) {
                if (key.isNullAt(i)) {
                    return true;
                }
            }
            return false;
        }

        private void drain() throws Exception {
            latest.clear();
            changes.drain();
        }
    }
}
