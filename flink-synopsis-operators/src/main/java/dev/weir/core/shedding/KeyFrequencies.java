package dev.weir.core.shedding;

/**
 * How often each key has lately arrived on each side. It is a count-min sketch whose counts are
 * halved now and then, so that it follows drift.
 */
final class KeyFrequencies {
    private static final int DEPTH = 3;
    private static final int HASH_BITS = 21;

    /** Counts are halved after this many arrivals for each row of the budget. */
    private static final int MEMORY = 8;

    private final char[][] counts = new char[2][];
    private final int width;
    private final long period;
    private long arrivals;

    KeyFrequencies(int budget) {
        period = Math.max(2_048, (long) MEMORY * budget);
        width = (int) Math.min(1 << (HASH_BITS - 1), Long.highestOneBit(period) * 4);
        counts[0] = new char[DEPTH * width];
        counts[1] = new char[DEPTH * width];
    }

    void add(int side, long key) {
        // Raising only the least counters keeps the keys that share the others from gaining.
        int least = countOf(side, key);
        for (int row = 0; row < DEPTH && least < Character.MAX_VALUE; row++) {
            int position = positionOf(key, row);
            counts[side][position] = (char) Math.max(counts[side][position], least + 1);
        }
        if (++arrivals >= 2 * period) {
            arrivals /= 2;
            for (char[] own : counts) {
                for (int position = 0; position < own.length; position++) {
                    own[position] = (char) (own[position] >>> 1);
                }
            }
        }
    }

    /** The estimated share of all arrivals that are on this side and have this key. */
    double shareOf(int side, long key) {
        return (countOf(side, key) + 0.5) / (arrivals + 1);
    }

    private int countOf(int side, long key) {
        int least = Character.MAX_VALUE;
        for (int row = 0; row < DEPTH; row++) {
            least = Math.min(least, counts[side][positionOf(key, row)]);
        }
        return least;
    }

    private int positionOf(long key, int row) {
        return row * width + ((int) (key >>> (row * HASH_BITS)) & (width - 1));
    }
}
