package dev.weir.core.sliding;

/** Which rows a two-way join returns. */
public enum JoinKind {
    INNER,
    LEFT,
    RIGHT,
    FULL,
    SEMI,

    /**
     * A semi join on equalities and one inequality. The right row that is furthest along in its
     * index matches all that any other with its key does, so only that one is held.
     */
    SEMI_BY_BEST,

    ANTI;

    public boolean isSemi() {
        return this == SEMI || this == SEMI_BY_BEST;
    }

    /** Whether a result is a pair of rows, and not just the left one. */
    public boolean returnsPairs() {
        return !isSemi() && this != ANTI;
    }

    /** Whether a row of a side, 0 or 1, is returned when it has found no partner. */
    public boolean returnsUnmatched(int side) {
        return this == FULL || (side == 0 ? this == LEFT || this == ANTI : this == RIGHT);
    }

    /** Whether losing an input row can only lose results, and never add one. */
    public boolean toleratesLoss() {
        return this == INNER || isSemi();
    }
}
