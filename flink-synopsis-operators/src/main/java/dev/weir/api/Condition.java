package dev.weir.api;

import dev.weir.core.query.Predicate;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A condition on the fields of a join. As in SQL, a comparison with null is never true. */
public final class Condition {
    private final Predicate predicate;
    private final Set<Field<?>> fields;

    Condition(Predicate predicate, Set<Field<?>> fields) {
        this.predicate = predicate;
        this.fields = fields;
    }

    /** Both conditions hold. */
    public Condition and(Condition other) {
        return new Condition(Predicate.and(predicate, other.predicate), fieldsWith(other));
    }

    /** At least one of the conditions holds. */
    public Condition or(Condition other) {
        return new Condition(Predicate.or(predicate, other.predicate), fieldsWith(other));
    }

    Predicate predicate() {
        return predicate;
    }

    Set<Field<?>> fields() {
        return fields;
    }

    private Set<Field<?>> fieldsWith(Condition other) {
        return Stream.concat(fields.stream(), other.fields.stream()).collect(Collectors.toSet());
    }
}
