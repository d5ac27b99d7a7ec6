package dev.weir.core.sliding;

/** Which rows a two-way join returns. */
public enum JoinKind {
    INNER,
    LEFT,
    RIGHT,
    FULL,
    SEMI,
    ANTI;

    /** Whether a result is a pair of rows, and not just the left one. */
    public boolean returnsPairs() {
        return this != SEMI && this != ANTI;
    }

    /** Whether a row of a side, 0 or 1, is returned when it has found no partner. */
    public boolean returnsUnmatched(int side) {
        return this == FULL || (side == 0 ? this == LEFT || this == ANTI : this == RIGHT);
    }

    /** Whether losing an input row can only lose results, and never add one. */
    public boolean toleratesLoss() {
        return this == INNER || this == SEMI;
    }
}
