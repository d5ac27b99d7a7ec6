package dev.weir.core.shedding;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** See {@link SheddingPolicy#OLDEST}. */
final class OldestFirst implements Victims {
    private final Set<HeldRow> rows = new LinkedHashSet<>();

    @Override
    public void add(HeldRow row) {
        rows.add(row);
    }

    @Override
    public void remove(HeldRow row) {
        rows.remove(row);
    }

    @Override
    public @Nullable HeldRow next(boolean isOverBudget, IntToLongFunction clock) {
        return isOverBudget ? rows.iterator().next() : null;
    }
}
