package dev.weir.core.shedding;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Held rows, of which a random one can be drawn in constant time. */
final class RowPool {
    /** The worst of this many is, on average, among the worst 6% of all. */
    static final int CANDIDATES = 16;

    private HeldRow[] rows = new HeldRow[CANDIDATES];
    private int size;
    private final HeldRow[] drawn = new HeldRow[1 + CANDIDATES];
    private final SplittableRandom random = new SplittableRandom(1);
    private @Nullable HeldRow newest;
    private double sumOfDraw;

    void add(HeldRow row) {
        if (size == rows.length) {
            rows = Arrays.copyOf(rows, 2 * size);
        }
        row.slot = size;
        rows[size++] = row;
        newest = row;
    }

    void remove(HeldRow row) {
        HeldRow last = rows[--size];
        last.slot = row.slot;
        rows[row.slot] = last;
        Arrays.fill(rows, size, size + 1, null);
        newest = row.equals(newest) ? null : newest;
    }

    int size() {
        return size;
    }

    boolean holds(HeldRow row) {
        return row.equals(rows[row.slot]);
    }

    HeldRow any() {
        return rows[random.nextInt(size)];
    }

    boolean drawsOneIn(int many) {
        return random.nextInt(many) == 0;
    }

    HeldRow newestOrAny() {
        return newest != null ? newest : any();
    }

    /** The newest row and some random ones, in an array that the next call fills again. */
    HeldRow[] draw() {
        drawn[0] = newestOrAny();
        for (int i = 1; i < drawn.length; i++) {
            drawn[i] = any();
        }
        return drawn;
    }

    /** The mean value that {@link #worst} has last seen. */
    double meanOfDraw() {
        return sumOfDraw / drawn.length;
    }

    /** The first of the drawn rows that has the least value, given its position among them. */
    HeldRow worst(IntToDoubleFunction value) {
        int worst = 0;
        double least = value.applyAsDouble(0);
        sumOfDraw = least;
        for (int i = 1; i < drawn.length; i++) {
            double own = value.applyAsDouble(i);
            sumOfDraw += own;
            if (own < least) {
                least = own;
                worst = i;
            }
        }
        return drawn[worst];
    }
}
