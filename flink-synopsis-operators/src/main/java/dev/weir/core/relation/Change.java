package dev.weir.core.relation;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;

/**
 * The cells of a change as it travels between operators. Its instant is the record's timestamp.
 * Unaligned checkpoints store these tuples, so the cells must keep their places.
 */
public final class Change {
    public static final int ROW = 0;

    /** The copies that enter, or leave if negative. Zero only says that the instant exists. */
    public static final int WEIGHT = 1;

    /** Decides the subtask. Equal rows have equal keys. Absent once the change is final. */
    public static final int KEY = 2;

    /** Orders the rows of one instant in a window of rows. Absent when the key is. */
    public static final int RANK = 3;

    /** Rows without a partition share this many trees. It decides key groups, so never changes. */
    private static final int SHARDS = 4_096;

    private Change() {}

    public static Tuple of(Value row, long weight) {
        Tuple change = new Tuple(WEIGHT + 1);
        change.set(ROW, row);
        change.set(WEIGHT, weight);
        return change;
    }

    public static Tuple sharded(Value row, long weight) {
        Tuple change = unkeyed(row, weight);
        change.set(KEY, Math.floorMod(StableHash.of(0, row.bytes()), SHARDS));
        return change;
    }

    public static Tuple partitioned(Value row, Value partition, long rank) {
        Tuple change = unkeyed(row, 1);
        change.set(KEY, partition);
        change.set(RANK, rank);
        return change;
    }

    private static Tuple unkeyed(Value row, long weight) {
        Tuple change = new Tuple(RANK + 1);
        change.set(ROW, row);
        change.set(WEIGHT, weight);
        return change;
    }
}
