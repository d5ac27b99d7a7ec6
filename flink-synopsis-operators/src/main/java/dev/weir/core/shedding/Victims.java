package dev.weir.core.shedding;

import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** A running policy. Its memory is a constant for each held row, plus tables of a fixed size. */
public interface Victims {
    /** Sees every arrival, before it is joined. */
    default void arrived(int side, long key) {}

    /** Sees a held row give a result. */
    default void matched(HeldRow row) {}

    void add(HeldRow row);

    void remove(HeldRow row);

    /**
     * The next row to give up, which the caller then removes. Null if all may stay.
     *
     * @param isOverBudget if so, there is always one
     * @param clock for each side, the time that its deadlines are compared with
     */
    @Nullable HeldRow next(boolean isOverBudget, IntToLongFunction clock);
}
