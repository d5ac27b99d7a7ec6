package dev.weir.core.sliding;

/** What has become of the rows of a sliding join. Another thread may read a slightly old value. */
public final class Counts {
    /** Can be negative after a restore, when restored rows have left. */
    public long added;

    public long evicted;
    public long shed;
    public long unmatched;
    public long orphans;
}
