package dev.weir.core.analysis;

/**
 * Limits the work of analyses. It counts steps, such as one sum or look-up, and not time, so that a
 * statement gets the same plan on every machine.
 */
public final class Budget {
    private long left;
    private boolean isCounting;

    public Budget(long steps) {
        this.left = steps;
    }

    /** Ends an analysis whose steps are used up. */
    static final class Exhausted extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Exhausted() {
            super(null, null, false, false);
        }
    }

    static Budget unlimited() {
        return new Budget(0);
    }

    public void add(long steps) {
        left += steps;
    }

    /** What is asked of a finished analysis is not counted. */
    void count(boolean counts) {
        isCounting = counts;
    }

    void spend(long steps) {
        if (!isCounting) {
            return;
        }
        if (steps > left) {
            left = 0;
            throw new Exhausted();
        }
        left -= steps;
    }
}
