package dev.weir.core.sliding;

/** What has become of the rows of a sliding join. Another thread may read a slightly old value. */
public final class Counts {
    /** Can be negative after a restore, when restored rows have left. */
    public long added;

    public long evicted;
    public long shed;

    /** Rows that left a window while the query could still match them. */
    public long pastWindow;

    /** Pairs, or the left rows of a semi join. */
    public long results;

    public long unmatched;
    public long orphans;
}
