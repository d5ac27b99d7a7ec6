package dev.weir.runtime.cache;

import java.util.concurrent.atomic.AtomicInteger;

/** The bytes that one cache may take. They shrink if many caches share a small heap. */
public final class CacheBudget implements AutoCloseable {
    private static final long FOR_ALL = Runtime.getRuntime().maxMemory() / 8;
    private static final long LARGEST_MAP = 1 << 28;

    /** Rows wait while they are written. */
    private static final long MOST_PENDING = 4 << 20;

    private static final AtomicInteger SHARERS = new AtomicInteger();

    private final long limit;
    private long bytes;
    private int sharers;
    private boolean isShared;

    public CacheBudget(long limit) {
        this.limit = limit;
        bytes = Math.min(limit, FOR_ALL);
    }

    /** Takes its part of the heap, until it is closed. */
    public void share() {
        isShared = true;
        SHARERS.incrementAndGet();
    }

    /** Keys get what the pages of records and the pending writes leave. */
    long forKeys(long takenByRecords, long takenByWrites) {
        return bytes() - Math.min(takenByRecords, forRecords()) - takenByWrites;
    }

    long forWrites() {
        return Math.min(bytes() / 16, MOST_PENDING);
    }

    /** The records of twenty keys take what one cached key does, and save each more. */
    long forRecords() {
        return bytes() / 8 * 7;
    }

    /** The records take {@link ValueCopies} only while they are below this. */
    long forCopies() {
        return bytes() / 4 * 3;
    }

    /** A map that is heavier would push all else out. */
    long forOneMap() {
        return Math.min(bytes() / 4, LARGEST_MAP);
    }

    private long bytes() {
        if (sharers != SHARERS.getOpaque()) {
            sharers = SHARERS.get();
            bytes = Math.min(limit, FOR_ALL / Math.max(1, sharers));
        }
        return bytes;
    }

    @Override
    public void close() {
        if (isShared) {
            isShared = false;
            SHARERS.decrementAndGet();
        }
    }
}
