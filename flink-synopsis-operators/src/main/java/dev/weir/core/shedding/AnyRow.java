package dev.weir.core.shedding;

import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** See {@link SheddingPolicy#RANDOM}. */
final class AnyRow implements Victims {
    private final RowPool pool = new RowPool();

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
        return isOverBudget ? pool.any() : null;
    }
}
