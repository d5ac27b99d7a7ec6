package dev.weir.core.query;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An upper bound on a number of things.
 *
 * @param count null if there is no bound
 */
public record Size(@Nullable BigInteger count) implements Serializable {
    public static final Size INFINITE = new Size(null);
    public static final Size ZERO = of(0);
    public static final Size ONE = of(1);

    public static Size of(BigInteger count) {
        return new Size(count);
    }

    public static Size of(long count) {
        return of(BigInteger.valueOf(count));
    }

    public boolean isFinite() {
        return count != null;
    }

    public boolean isAtMost(long limit) {
        return count != null && count.compareTo(BigInteger.valueOf(limit)) <= 0;
    }

    public boolean isBelow(Size other) {
        return count != null && (other.count == null || count.compareTo(other.count) < 0);
    }

    public Size min(Size other) {
        return other.isBelow(this) ? other : this;
    }

    public Size plus(Size other) {
        return count == null || other.count == null ? INFINITE : of(count.add(other.count));
    }

    public Size times(Size other) {
        return count == null || other.count == null ? INFINITE : of(count.multiply(other.count));
    }

    @Override
    public String toString() {
        return count == null ? "unbounded" : String.format(Locale.ROOT, "%,d", count);
    }
}
