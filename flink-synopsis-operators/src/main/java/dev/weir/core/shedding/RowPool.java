package dev.weir.core.shedding;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Held rows, of which a random one can be drawn in constant time. */
final class RowPool {
    /** The worst of this many is, on average, among the worst 6% of all. */
    private static final int CANDIDATES = 16;

    private final List<HeldRow> rows = new ArrayList<>();
    private final SplittableRandom random = new SplittableRandom(1);
    private @Nullable HeldRow newest;

    void add(HeldRow row) {
        row.slot = rows.size();
        rows.add(row);
        newest = row;
    }

    void remove(HeldRow row) {
        HeldRow last = rows.remove(rows.size() - 1);
        if (row.slot < rows.size()) {
            last.slot = row.slot;
            rows.set(row.slot, last);
        }
        newest = row.equals(newest) ? null : newest;
    }

    int size() {
        return rows.size();
    }

    HeldRow any() {
        return rows.get(random.nextInt(rows.size()));
    }

    /** The row with the least value among some random ones and the newest. */
    HeldRow worst(ToDoubleFunction<HeldRow> value) {
        HeldRow worst = newest != null ? newest : any();
        double least = value.applyAsDouble(worst);
        for (int i = 0; i < CANDIDATES; i++) {
            HeldRow row = any();
            double own = value.applyAsDouble(row);
            if (own < least) {
                least = own;
                worst = row;
            }
        }
        return worst;
    }
}
