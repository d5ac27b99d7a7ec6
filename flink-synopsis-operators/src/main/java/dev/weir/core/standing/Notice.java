package dev.weir.core.standing;

import dev.weir.core.value.Tuple;

/**
 * How far one subtask of a table has come. It travels among the {@link Rows}, in order with them.
 *
 * @param vouched no row before this time will come, unless it is late. The least long if the
 *     subtask has had no watermark, and the greatest if it has ended
 * @param watermark what it sends to Flink, which is more while it has to guess
 */
public record Notice(
        int table, int subtask, int parallelism, long vouched, long watermark, boolean isIdle) {
    /** In place of the lateness, which no row has below zero. */
    private static final long MARK = -1;

    private static final int SUBTASK = Rows.FIRST_COLUMN;
    private static final int PARALLELISM = SUBTASK + 1;
    private static final int WATERMARK = PARALLELISM + 1;
    private static final int IDLE = WATERMARK + 1;

    public static boolean isOne(Tuple record) {
        return record.size() > Rows.LATENESS && record.getLong(Rows.LATENESS) == MARK;
    }

    public static Notice from(Tuple cells) {
        return new Notice(
                (int) cells.getLong(Rows.TABLE),
                (int) cells.getLong(SUBTASK),
                (int) cells.getLong(PARALLELISM),
                cells.getLong(Rows.TIME),
                cells.getLong(WATERMARK),
                cells.getLong(IDLE) == 1);
    }

    public Tuple toShard(int shard) {
        return Tuple.of(
                shard, table, vouched, MARK, subtask, parallelism, watermark, isIdle ? 1 : 0);
    }

    boolean hasEnded() {
        return vouched == Long.MAX_VALUE;
    }
}
