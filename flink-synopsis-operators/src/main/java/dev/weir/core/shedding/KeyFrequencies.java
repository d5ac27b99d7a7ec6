package dev.weir.core.shedding;

/**
 * How often each key has lately arrived on each side. A long memory is the more precise on steady
 * keys and a short one follows drift, so it keeps both, and weighs them by how well each predicts
 * the next key.
 */
final class KeyFrequencies {
    /** The long memory spans this many arrivals for each row of the budget. */
    private static final int MEMORY = 8;

    /** The short memory is shorter by this factor. */
    private static final int SHORTER = 16;

    private static final double LEARNING_RATE = 1.0 / 32;

    /** Neither memory is written off, or it could not win its weight back. */
    private static final double LEAST_WEIGHT = 0.02;

    private final FadingCounts longMemory;
    private final FadingCounts shortMemory;
    private double weightOfShort = LEAST_WEIGHT;

    KeyFrequencies(int budget) {
        long period = Math.max(2_048, (long) MEMORY * budget);
        longMemory = new FadingCounts(period);
        shortMemory = new FadingCounts(period / SHORTER);
    }

    void add(int side, long key) {
        double byShort = weightOfShort * shortMemory.shareOf(shortMemory.countOf(side, key));
        double byLong = (1 - weightOfShort) * longMemory.shareOf(countOf(side, key));
        if (byLong > 0) {
            // One step of online expectation maximisation, for a mixture of the two.
            weightOfShort += LEARNING_RATE * (byShort / (byShort + byLong) - weightOfShort);
            weightOfShort = Math.max(LEAST_WEIGHT, Math.min(1 - LEAST_WEIGHT, weightOfShort));
        }
        longMemory.add(side, key);
        shortMemory.add(side, key);
    }

    /** How often the long memory has seen a key. */
    int countOf(int side, long key) {
        return longMemory.countOf(side, key);
    }

    /** The share that a key with this count is expected to have. It is never zero. */
    double shareOf(int count) {
        return longMemory.shareOf(count + 0.5);
    }

    /** The estimated share of all arrivals that are on this side and have this key. */
    double shareOf(int side, long key) {
        return weightOfShort * shortMemory.shareOf(shortMemory.countOf(side, key))
                + (1 - weightOfShort) * shareOf(countOf(side, key));
    }
}
