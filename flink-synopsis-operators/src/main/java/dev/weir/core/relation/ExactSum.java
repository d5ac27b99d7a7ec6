package dev.weir.core.relation;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigDecimal;

/** A sum of doubles that is rounded only when it is read, so a term that leaves has no trace. */
public final class ExactSum {
    static final int CELLS = 5;

    private long terms;
    private BigDecimal finite;

    // A NaN counts as both.
    private long positiveInfinities;
    private long negativeInfinities;

    /** Reads what {@link #write} has put into the cells from {@code first} on. Zeros are empty. */
    ExactSum(Tuple cells, int first) {
        terms = cells.getLong(first);
        finite = new BigDecimal(cells.get(first + 1).number(), (int) cells.getLong(first + 2));
        positiveInfinities = cells.getLong(first + 3);
        negativeInfinities = cells.getLong(first + 4);
    }

    void write(Tuple cells, int first) {
        cells.set(first, terms);
        cells.set(first + 1, Value.of(finite.unscaledValue()));
        cells.set(first + 2, finite.scale());
        cells.set(first + 3, positiveInfinities);
        cells.set(first + 4, negativeInfinities);
    }

    /** The sign is 1 for a term that enters, and -1 for one that leaves. */
    void add(double term, int sign) {
        terms += sign;
        if (Double.isFinite(term)) {
            finite = finite.add(new BigDecimal(sign * term));
        } else {
            positiveInfinities += term < 0 ? 0 : sign;
            negativeInfinities += term > 0 ? 0 : sign;
        }
    }

    public long terms() {
        return terms;
    }

    public double value() {
        if (positiveInfinities > 0) {
            return negativeInfinities > 0 ? Double.NaN : Double.POSITIVE_INFINITY;
        }
        return negativeInfinities > 0 ? Double.NEGATIVE_INFINITY : finite.doubleValue();
    }
}
