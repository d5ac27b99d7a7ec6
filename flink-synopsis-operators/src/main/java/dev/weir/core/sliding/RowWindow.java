package dev.weir.core.sliding;

import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import org.jspecify.annotations.Nullable;

/**
 * The places of one side's rows in a window of rows, in sections of the current key's tree. A place
 * goes with its row, and a partition's count with its last place, so nothing outlives the rows.
 *
 * <pre>
 * side + 4,  partition, n   the address of the nth arrival, while it is held
 * side + 6,  partition      how many rows have arrived there
 * side + 10, sequence       the partition and n of a row
 * </pre>
 */
final class RowWindow {
    private final int places;
    private final int counts;
    private final int placesByRow;
    private final long rows;
    private final PagedTree tree;

    RowWindow(int side, long rows, PagedTree tree) {
        places = side + 4;
        counts = side + 6;
        placesByRow = side + 10;
        this.rows = rows;
        this.tree = tree;
    }

    /** Counts an arrival, and returns the address of the held row that it pushes out. */
    @Nullable Tuple slide(Value partition, @Nullable StoredRow arrived) {
        if (rows == 0) {
            return null;
        }
        Tuple counter = keyOf(counts, partition);
        Tuple before = tree.get(counter);
        if (before == null && arrived == null) {
            return null;
        }
        long n = before == null ? 0 : before.getLong(0);
        tree.put(counter, Tuple.of(n + 1));
        if (arrived != null) {
            Tuple place = placeOf(partition, n);
            tree.put(place, arrived.address());
            tree.put(Tuple.of(placesByRow, arrived.sequence()), place);
        }
        return tree.get(placeOf(partition, n - rows));
    }

    void leave(StoredRow row) {
        Tuple place = placeOf(row);
        if (place != null) {
            tree.remove(Tuple.of(placesByRow, row.sequence()));
            tree.remove(place);
            dropCountIfEmpty(place.get(1));
        }
    }

    /** Follows a row to another address. */
    void moved(StoredRow row) {
        Tuple place = placeOf(row);
        if (place != null) {
            tree.put(place, row.address());
        }
    }

    /** Format 1 cannot find a row's place, and so has places and counts whose rows are gone. */
    void upgradeFormat1() {
        tree.scan(
                Tuple.of(places),
                Tuple.of(places),
                (place, address) -> {
                    if (tree.get(address) == null) {
                        tree.remove(place);
                    } else {
                        tree.put(Tuple.of(placesByRow, address.getLong(address.size() - 1)), place);
                    }
                    return true;
                });
        tree.scan(
                Tuple.of(counts),
                Tuple.of(counts),
                (counter, count) -> {
                    dropCountIfEmpty(counter.get(1));
                    return true;
                });
    }

    void clear() {
        for (int section : new int[] {places, counts, placesByRow}) {
            tree.scan(
                    Tuple.of(section),
                    Tuple.of(section),
                    (key, value) -> {
                        tree.remove(key);
                        return true;
                    });
        }
    }

    private void dropCountIfEmpty(Value partition) {
        Tuple all = keyOf(places, partition);
        if (tree.find(all, all, (leaf, at) -> false)) {
            tree.remove(keyOf(counts, partition));
        }
    }

    private @Nullable Tuple placeOf(StoredRow row) {
        return rows == 0 ? null : tree.get(Tuple.of(placesByRow, row.sequence()));
    }

    private Tuple placeOf(Value partition, long n) {
        Tuple place = Tuple.of(places, 0, n);
        place.set(1, partition);
        return place;
    }

    private static Tuple keyOf(int section, Value partition) {
        Tuple key = Tuple.of(section, 0);
        key.set(1, partition);
        return key;
    }
}
