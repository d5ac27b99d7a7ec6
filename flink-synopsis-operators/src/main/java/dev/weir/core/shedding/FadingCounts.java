package dev.weir.core.shedding;

/** A count-min sketch of the keys on each side, whose counts are halved once in each period. */
final class FadingCounts {
    private static final int DEPTH = 3;
    private static final int HASH_BITS = 21;

    /**
     * A key is counted on one side and looked up on the other, so their counters are neighbours.
     */
    private final char[] counts;

    private final int width;
    private final long period;
    private long arrivals;

    FadingCounts(long period) {
        this.period = period;
        width = (int) Math.min(1 << (HASH_BITS - 1), Long.highestOneBit(period) * 4);
        counts = new char[2 * DEPTH * width];
    }

    void add(int side, long key) {
        // Raising only the least counters keeps the keys that share the others from gaining.
        int least = countOf(side, key);
        for (int row = 0; row < DEPTH && least < Character.MAX_VALUE; row++) {
            int position = positionOf(side, key, row);
            counts[position] = (char) Math.max(counts[position], least + 1);
        }
        if (++arrivals >= 2 * period) {
            arrivals /= 2;
            for (int position = 0; position < counts.length; position++) {
                counts[position] = (char) (counts[position] >>> 1);
            }
        }
    }

    int countOf(int side, long key) {
        int least = Character.MAX_VALUE;
        for (int row = 0; row < DEPTH; row++) {
            least = Math.min(least, counts[positionOf(side, key, row)]);
        }
        return least;
    }

    /** A count as a share of the arrivals on both sides. */
    double shareOf(double count) {
        return count / (arrivals + 1);
    }

    private int positionOf(int side, long key, int row) {
        return 2 * (row * width + ((int) (key >>> (row * HASH_BITS)) & (width - 1))) + side;
    }
}
