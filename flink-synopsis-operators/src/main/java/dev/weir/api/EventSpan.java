package dev.weir.api;

import dev.weir.core.sliding.RangeIndex;
import java.io.Serializable;

/** The limits on the right record's timestamp minus the left one's, in milliseconds. */
record EventSpan(long lower, long upper) implements Serializable {

    boolean holds(long leftTime, long rightTime) {
        return LongBand.isWithin(leftTime, rightTime, lower, upper);
    }

    /** How long after a record of a side its last partner can be. */
    long reachOf(int side) {
        return side == 0 ? upper : -lower;
    }

    RangeIndex indexOf(int side) {
        return LongBand.indexOf(side, 0, lower, upper);
    }
}
