package dev.weir.core.standing;

import dev.weir.core.sliding.Shift;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;

/** The cells of a stored row. Its table's columns follow them. */
public final class Rows {
    /** How many shards there are. Savepoints depend on it. */
    public static final int SHARDS = 128;

    public static final int SHARD = 0;
    public static final int TABLE = 1;
    public static final int TIME = 2;

    /**
     * How far the row was behind its watermark. Invocations up to that watermark may have been
     * answered already, so none of them sees the row, whichever won the race.
     */
    public static final int LATENESS = 3;

    public static final int FIRST_COLUMN = 4;

    private static final int OBJECT_BYTES = 24;

    private Rows() {}

    static long timeOf(Tuple row) {
        return row.getLong(TIME);
    }

    /** About how much heap a row takes. */
    static long bytesOf(Tuple row) {
        long bytes = 3L * OBJECT_BYTES + (long) (Long.BYTES + Integer.BYTES) * row.size();
        for (int cell = FIRST_COLUMN; cell < row.size(); cell++) {
            if (!row.isLong(cell) && !row.isNull(cell)) {
                Value value = row.get(cell);
                bytes +=
                        2L * OBJECT_BYTES
                                + (value.isNumber() ? 2 * OBJECT_BYTES : value.bytes().length);
            }
        }
        return bytes;
    }

    static boolean isVisibleAt(Tuple row, long time) {
        return Shift.add(timeOf(row), row.getLong(LATENESS)) <= time;
    }
}
