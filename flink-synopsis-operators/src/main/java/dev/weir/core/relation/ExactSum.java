package dev.weir.core.relation;

import dev.weir.core.value.ExactNumber;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigInteger;

/** A sum of doubles that is rounded only when it is read, so a term that leaves has no trace. */
public final class ExactSum {
    static final int CELLS = 5;

    private static final BigInteger FIVE = BigInteger.valueOf(5);

    private long terms;
    private ExactNumber finite;

    // A NaN counts as both.
    private long positiveInfinities;
    private long negativeInfinities;

    /** Reads what {@link #write} has put into the cells from {@code first} on. Zeros are empty. */
    ExactSum(Tuple cells, int first) {
        terms = cells.getLong(first);
        // The cells hold a decimal, and 1 / 2^n is 5^n / 10^n.
        int scale = (int) cells.getLong(first + 2);
        finite = ExactNumber.of(cells.get(first + 1).number().divide(FIVE.pow(scale)), -scale);
        positiveInfinities = cells.getLong(first + 3);
        negativeInfinities = cells.getLong(first + 4);
    }

    void write(Tuple cells, int first) {
        cells.set(first, terms);
        int scale = Math.max(0, -finite.exponent());
        cells.set(first + 1, Value.of(finite.inUnitsOf(-scale).multiply(FIVE.pow(scale))));
        cells.set(first + 2, scale);
        cells.set(first + 3, positiveInfinities);
        cells.set(first + 4, negativeInfinities);
    }

    /** The sign is 1 for a term that enters, and -1 for one that leaves. */
    void add(double term, int sign) {
        terms += sign;
        if (Double.isFinite(term)) {
            finite = finite.plus(ExactNumber.of(sign * term));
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
