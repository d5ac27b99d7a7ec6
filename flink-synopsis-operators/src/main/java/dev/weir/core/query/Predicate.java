package dev.weir.core.query;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.List;

/** A condition without negation, so a row passes or fails and is never unknown. */
public sealed interface Predicate extends Serializable {
    Predicate TRUE = new And(List.of());
    Predicate FALSE = new Or(List.of());

    /** All terms hold. */
    record And(List<Predicate> terms) implements Predicate {}

    /** At least one term holds. */
    record Or(List<Predicate> terms) implements Predicate {}

    /** The column's value is in the domain. */
    record In(int column, Domain domain) implements Predicate {}

    /**
     * The difference constraint {@code from + gap <= to}, with neither column NULL. Between dense
     * columns the gap is 0 for {@code <=} and 1 for {@code <}.
     */
    record Edge(int from, BigInteger gap, int to) implements Predicate {}

    static Predicate and(Predicate... terms) {
        return new And(List.of(terms));
    }

    static Predicate or(Predicate... terms) {
        return new Or(List.of(terms));
    }

    static Predicate less(int smaller, int larger) {
        return new Edge(smaller, BigInteger.ONE, larger);
    }

    static Predicate atMost(int smaller, int larger) {
        return new Edge(smaller, BigInteger.ZERO, larger);
    }

    static Predicate equal(int left, int right) {
        return and(atMost(left, right), atMost(right, left));
    }
}
