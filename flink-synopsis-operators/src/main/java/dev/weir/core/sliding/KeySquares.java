package dev.weir.core.sliding;

/**
 * Estimates the sum over all keys of the square of each key's total. This is the sketch of Alon,
 * Matias and Szegedy, with a relative standard error of about 3%.
 */
final class KeySquares {
    private final double[] totals = new double[2_048];
    private double sum;

    /** Takes a well mixed hash. */
    void add(long key, double amount) {
        int slot = (int) (key >>> 1) & (totals.length - 1);
        double signed = (key & 1) == 0 ? amount : -amount;
        sum += signed * (2 * totals[slot] + signed);
        totals[slot] += signed;
    }

    double sum() {
        return Math.max(0, sum);
    }
}
