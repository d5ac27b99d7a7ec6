package dev.weir.core.query;

import static java.math.BigInteger.ONE;
import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsFirst;
import static java.util.Comparator.nullsLast;

import dev.weir.core.value.Value;
import java.io.Serializable;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The values that a column can take. For text that is either everything or single values.
 *
 * @param ranges kept sorted, disjoint and not adjacent
 * @param nullable whether NULL is a member
 */
public record Domain(List<Range> ranges, boolean nullable) implements Serializable {
    private static final Comparator<Range> BY_LOW =
            comparing(Range::low, nullsFirst(naturalOrder()));
    private static final Comparator<Range> BY_HIGH =
            comparing(Range::high, nullsLast(naturalOrder()));

    public static final Domain ANY = new Domain(List.of(new Range(null, null)), true);
    public static final Domain NOT_NULL = ANY.withNull(false);
    public static final Domain ONLY_NULL = new Domain(List.of(), true);
    public static final Domain NONE = new Domain(List.of(), false);

    /** Both ends are included. A null end is infinite. */
    public record Range(@Nullable Value low, @Nullable Value high) implements Serializable {
        boolean isEmpty() {
            return low != null && high != null && low.compareTo(high) > 0;
        }
    }

    public Domain {
        List<Range> merged = new ArrayList<>();
        for (Range next : ranges.stream().filter(r -> !r.isEmpty()).sorted(BY_LOW).toList()) {
            int last = merged.size() - 1;
            if (last < 0 || !touches(merged.get(last).high(), next.low())) {
                merged.add(next);
            } else if (BY_HIGH.compare(next, merged.get(last)) > 0) {
                merged.set(last, new Range(merged.get(last).low(), next.high()));
            }
        }
        ranges = List.copyOf(merged);
    }

    private static boolean touches(@Nullable Value high, @Nullable Value nextLow) {
        return high == null
                || nextLow == null
                || (high.isNumber() ? high.plus(ONE) : high).compareTo(nextLow) >= 0;
    }

    public static Domain of(Collection<Value> values) {
        return new Domain(values.stream().map(v -> new Range(v, v)).toList(), false);
    }

    /** The whole numbers from low to high. A null end is infinite. */
    public static Domain between(@Nullable BigInteger low, @Nullable BigInteger high) {
        Range range =
                new Range(low == null ? null : Value.of(low), high == null ? null : Value.of(high));
        return new Domain(List.of(range), false);
    }

    public static Domain between(long low, long high) {
        return between(BigInteger.valueOf(low), BigInteger.valueOf(high));
    }

    public static Domain union(Collection<Domain> domains) {
        return new Domain(
                domains.stream().flatMap(d -> d.ranges.stream()).toList(),
                domains.stream().anyMatch(Domain::nullable));
    }

    public Domain withNull(boolean member) {
        return member == nullable ? this : new Domain(ranges, member);
    }

    public Domain intersect(Domain other) {
        List<Range> common = new ArrayList<>();
        int i = 0;
        int j = 0;
        while (i < ranges.size() && j < other.ranges.size()) {
            Range a = ranges.get(i);
            Range b = other.ranges.get(j);
            Range startsLast = BY_LOW.compare(a, b) > 0 ? a : b;
            Range endsFirst = BY_HIGH.compare(a, b) < 0 ? ranges.get(i++) : other.ranges.get(j++);
            common.add(new Range(startsLast.low(), endsFirst.high()));
        }
        return new Domain(common, nullable && other.nullable);
    }

    /** Every number moved by the offset. */
    public Domain shift(BigInteger offset) {
        return offset.signum() == 0 ? this : mapEnds(end -> end.plus(offset));
    }

    /** The ends of every range times a factor. Nothing changes unless that is above one. */
    public Domain scale(BigInteger factor) {
        return factor.compareTo(ONE) <= 0
                ? this
                : mapEnds(end -> Value.of(end.number().multiply(factor)));
    }

    /** The whole numbers that are not members, without NULL. */
    public Domain complement() {
        List<Range> between = new ArrayList<>();
        Value start = null;
        for (Range range : ranges) {
            Value low = range.low();
            Value high = range.high();
            if (low != null) {
                between.add(new Range(start, low.plus(ONE.negate())));
            }
            if (high == null) {
                return new Domain(between, false);
            }
            start = high.plus(ONE);
        }
        between.add(new Range(start, null));
        return new Domain(between, false);
    }

    private Domain mapEnds(UnaryOperator<Value> rising) {
        List<Range> mapped = new ArrayList<>();
        for (Range range : ranges) {
            Value low = range.low();
            Value high = range.high();
            mapped.add(
                    new Range(
                            low == null ? null : rising.apply(low),
                            high == null ? null : rising.apply(high)));
        }
        return new Domain(mapped, nullable);
    }

    public boolean isEmpty() {
        return ranges.isEmpty() && !nullable;
    }

    public boolean isFinite() {
        return ranges.isEmpty()
                || (ranges.get(0).low() != null && ranges.get(ranges.size() - 1).high() != null);
    }

    /** The least number, or null if there is none. */
    public @Nullable BigInteger least() {
        return ranges.isEmpty() ? null : numberOf(ranges.get(0).low());
    }

    /** The greatest number, or null if there is none. */
    public @Nullable BigInteger greatest() {
        return ranges.isEmpty() ? null : numberOf(ranges.get(ranges.size() - 1).high());
    }

    private static @Nullable BigInteger numberOf(@Nullable Value end) {
        return end != null && end.isNumber() ? end.number() : null;
    }

    /** How many members there are, NULL included, if numbers come in multiples of the step. */
    public Size size(BigInteger step) {
        if (!isFinite()) {
            return Size.INFINITE;
        }
        BigInteger count = nullable ? ONE : BigInteger.ZERO;
        for (Range range : ranges) {
            BigInteger low = numberOf(range.low());
            BigInteger high = numberOf(range.high());
            count = count.add(low == null || high == null ? ONE : multiples(low, high, step));
        }
        return Size.of(count);
    }

    private static BigInteger multiples(BigInteger low, BigInteger high, BigInteger step) {
        BigInteger first = low.add(low.negate().mod(step));
        BigInteger last = high.subtract(high.mod(step));
        return last.subtract(first).divide(step).add(ONE);
    }

    /** The members of a small domain in order, without NULL. */
    public List<Value> values(BigInteger step) {
        List<Value> values = new ArrayList<>();
        for (Range range : ranges) {
            Value low = Objects.requireNonNull(range.low());
            Value high = Objects.requireNonNull(range.high());
            if (!low.isNumber()) {
                values.add(low);
                continue;
            }
            Value first = low.plus(low.number().negate().mod(step));
            for (Value value = first; value.compareTo(high) <= 0; value = value.plus(step)) {
                values.add(value);
            }
        }
        return values;
    }
}
