package dev.weir.api;

/** What a record behind its input's watermark gets. Each one counts in {@code numLateRows}. */
public enum LateRecords {
    /** The job fails. */
    FAIL,
    /** It is dropped, as if it had never come. */
    DROP,
    /** It joins what is still held. Its results can be late too. */
    KEEP
}
