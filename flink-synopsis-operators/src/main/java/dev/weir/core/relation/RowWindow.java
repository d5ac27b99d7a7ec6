package dev.weir.core.relation;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.Map;
import java.util.TreeMap;

/**
 * Answers with the net change to the last rows of a partition, by instant, then rank, then bytes.
 * Rows whose instant is still open lie in the same order, behind those in the window.
 */
final class RowWindow implements Stage {
    private static final long SECTION = 0;
    private static final Tuple ALL_ROWS = Tuple.of(SECTION);
    private static final Tuple SIZE = Tuple.of(SECTION + 1);
    private static final int INSTANT = 1;
    private static final int ROW = 3;

    private final Bag bag;
    private final long rows;

    /** A running count during one walk. */
    private long tally;

    RowWindow(Bag bag, long rows) {
        this.bag = bag;
        this.rows = rows;
    }

    @Override
    public void arrive(Tuple change, long instant) {
        Tuple key = Tuple.of(SECTION, instant, change.getLong(Change.RANK), 0);
        key.set(ROW, change, Change.ROW);
        bag.add(key, 1);
    }

    @Override
    public void close(long instant, Answer answer) throws Exception {
        Tuple newRows = Tuple.of(SECTION, instant);
        Map<Value, Long> net = new TreeMap<>();
        evict(grow(newRows), instant, net);
        bag.walk(
                newRows,
                (key, count) -> {
                    net.merge(key.get(ROW), count, Long::sum);
                    return true;
                });
        for (boolean leaving : new boolean[] {true, false}) {
            for (Map.Entry<Value, Long> change : net.entrySet()) {
                if ((change.getValue() < 0) == leaving) {
                    answer.accept(change.getKey(), change.getValue());
                }
            }
        }
    }

    /** Counts the new rows into the window, and returns how many it then has too many. */
    private long grow(Tuple newRows) throws Exception {
        tally = 0;
        bag.walk(
                newRows,
                (key, count) -> {
                    tally += count;
                    return true;
                });
        long size = bag.count(SIZE);
        long admitted = Math.min(tally, rows - size);
        if (admitted > 0) {
            bag.add(SIZE, admitted);
        }
        return tally - admitted;
    }

    private void evict(long excess, long instant, Map<Value, Long> net) throws Exception {
        tally = excess;
        bag.walk(
                ALL_ROWS,
                excess,
                (key, count) -> {
                    long leaving = Math.min(count, tally);
                    if (leaving == count) {
                        bag.remove(key);
                    } else {
                        bag.add(key, -leaving);
                    }
                    // A row that is pushed out at its own instant was never in the relation.
                    if (key.getLong(INSTANT) != instant) {
                        net.merge(key.get(ROW), -leaving, Long::sum);
                    }
                    tally -= leaving;
                    return tally > 0;
                });
    }
}
