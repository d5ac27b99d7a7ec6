package dev.weir.api;

import static java.math.BigInteger.ONE;

import dev.weir.core.query.Column;
import dev.weir.core.query.Domain;
import dev.weir.core.query.Predicate;
import dev.weir.core.query.Size;
import java.io.Serializable;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A named value of the records of one input. It can be captured in a function that reads results.
 *
 * @param <V> the type of its values
 */
public final class Field<V> implements Serializable {
    private static final long serialVersionUID = 1L;

    private final UUID join;
    private final int position;
    private final Column column;
    private final FieldType type;

    Field(UUID join, int position, String name, int stream, FieldType type) {
        this.join = join;
        this.position = position;
        this.column =
                new Column(
                        name,
                        type.name(),
                        stream,
                        type == FieldType.STRING ? BigInteger.ZERO : ONE,
                        Size.INFINITE,
                        true);
        this.type = type;
    }

    public Condition isEqualTo(Field<V> other) {
        return compare(Predicate.equal(position, other.position), other);
    }

    public Condition isLessThan(Field<V> other) {
        return compare(Predicate.less(position, other.position), other);
    }

    public Condition isAtMost(Field<V> other) {
        return compare(Predicate.atMost(position, other.position), other);
    }

    public Condition isGreaterThan(Field<V> other) {
        return other.isLessThan(this);
    }

    public Condition isAtLeast(Field<V> other) {
        return other.isAtMost(this);
    }

    public Condition isEqualTo(V value) {
        return isIn(List.of(value));
    }

    public Condition isLessThan(V value) {
        return within(null, numberOf(value).subtract(ONE));
    }

    public Condition isAtMost(V value) {
        return within(null, numberOf(value));
    }

    public Condition isGreaterThan(V value) {
        return within(numberOf(value).add(ONE), null);
    }

    public Condition isAtLeast(V value) {
        return within(numberOf(value), null);
    }

    /** Both ends are included. */
    public Condition isBetween(V low, V high) {
        return within(numberOf(low), numberOf(high));
    }

    @SafeVarargs
    public final Condition isIn(V... values) {
        return isIn(Arrays.asList(values));
    }

    public Condition isIn(Collection<V> values) {
        return takes(Domain.of(values.stream().map(type::encode).toList()));
    }

    public Condition isNull() {
        return takes(Domain.ONLY_NULL);
    }

    public Condition isNotNull() {
        return takes(Domain.NOT_NULL);
    }

    @Override
    public String toString() {
        return column.name();
    }

    boolean belongsTo(UUID someJoin) {
        return join.equals(someJoin);
    }

    int position() {
        return position;
    }

    Column column() {
        return column;
    }

    FieldType type() {
        return type;
    }

    private BigInteger numberOf(V value) {
        if (column.isDense()) {
            throw new IllegalArgumentException(
                    this
                            + " is a string, which a range does not bound. Use isIn, or filter the"
                            + " input.");
        }
        return type.encode(value).number();
    }

    private Condition within(@Nullable BigInteger low, @Nullable BigInteger high) {
        return takes(Domain.between(low, high));
    }

    private Condition takes(Domain domain) {
        return new Condition(new Predicate.In(position, domain), Set.of(this));
    }

    private Condition compare(Predicate predicate, Field<V> other) {
        return new Condition(predicate, new HashSet<>(List.of(this, other)));
    }
}
