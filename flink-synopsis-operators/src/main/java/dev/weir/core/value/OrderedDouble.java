package dev.weir.core.value;

/** Maps doubles one to one onto longs, in order. Negative zero is below zero, and NaN is last. */
public final class OrderedDouble {
    private OrderedDouble() {}

    public static long encode(double value) {
        return flipNegative(Double.doubleToLongBits(value));
    }

    public static double decode(long code) {
        return Double.longBitsToDouble(flipNegative(code));
    }

    private static long flipNegative(long bits) {
        return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }
}
