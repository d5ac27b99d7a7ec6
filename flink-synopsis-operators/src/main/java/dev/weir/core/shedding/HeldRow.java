package dev.weir.core.shedding;

/** What a policy knows of a stored row. A subclass adds where the row is. */
public class HeldRow {
    final int side;
    final long key;
    final long sequence;
    final long deadline;

    /** How often it has matched, on arrival or since. */
    int matches;

    /** How many arrivals the policy had seen when it was added. */
    long addedAt;

    /** Its position in a {@link RowPool}. */
    int slot;

    /**
     * Describes a row.
     *
     * @param side 0 or 1
     * @param key a well mixed hash of its join key
     * @param sequence unique, and rising with arrival
     * @param deadline when it would leave anyway, or {@link Long#MAX_VALUE}
     */
    public HeldRow(int side, long key, long sequence, long deadline, int matches) {
        this.side = side;
        this.key = key;
        this.sequence = sequence;
        this.deadline = deadline;
        this.matches = matches;
    }

    public long sequence() {
        return sequence;
    }

    public int side() {
        return side;
    }
}
