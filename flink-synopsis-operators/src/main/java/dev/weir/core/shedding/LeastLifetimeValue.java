package dev.weir.core.shedding;

import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** See {@link SheddingPolicy#LIFETIME}. */
final class LeastLifetimeValue implements Victims {
    private final RowPool pool = new RowPool();
    private final KeyFrequencies frequencies;

    LeastLifetimeValue(int budget) {
        frequencies = new KeyFrequencies(budget);
    }

    @Override
    public void arrived(int side, long key) {
        frequencies.add(side, key);
    }

    @Override
    public void add(HeldRow row) {
        pool.add(row);
    }

    @Override
    public void remove(HeldRow row) {
        pool.remove(row);
    }

    @Override
    public @Nullable HeldRow next(boolean isOverBudget, IntToLongFunction clock) {
        if (!isOverBudget) {
            return null;
        }
        HeldRow[] rows = pool.draw();
        return pool.worst(
                i ->
                        frequencies.shareOf(1 - rows[i].side, rows[i].key)
                                * ((double) rows[i].deadline
                                        - clock.applyAsLong(rows[i].side)
                                        + 1));
    }
}
