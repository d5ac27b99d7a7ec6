package dev.weir.core.standing;

import java.util.function.IntPredicate;

/** Binary search by a test. */
final class Search {
    private Search() {}

    /** The first position that passes a test which all later ones pass too, or else the end. */
    static int first(int from, int to, IntPredicate test) {
        int low = from;
        int high = to;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (test.test(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
