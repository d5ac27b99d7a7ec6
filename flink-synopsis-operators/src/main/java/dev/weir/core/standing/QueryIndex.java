package dev.weir.core.standing;

import dev.weir.core.query.Domain;
import dev.weir.core.query.Domain.Range;
import dev.weir.core.query.NormalForm;
import dev.weir.core.query.Predicate;
import dev.weir.core.standing.Matches.Phase;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Finds the filters that a row may pass. Filters of one shape share a hash table on all their
 * equalities, in which each bucket is an interval tree on one more term. So a row costs one probe
 * for each shape, however many queries there are.
 */
final class QueryIndex {
    /** Stands in for the ranged term of a filter that has none. */
    private static final Term ANYTHING = new Term.Constant(Value.of(0));

    private final Map<Integer, Map<Shape, Map<Tuple, Intervals<Matches>>>> byTable =
            new HashMap<>();
    private final Tuple value = new Tuple(1);

    record Shape(List<Term> equal, Term ranged) {}

    /** Where a filter is filed. Every row that passes it finds it there, once. */
    record Address(int table, Shape shape, Tuple key, List<Range> ranges) {

        /** Whether a row that finds the filter here is known to pass this conjunct of it. */
        boolean implies(Predicate conjunct, List<Term> terms) {
            return conjunct instanceof Predicate.In in
                    && (shape.equal().contains(terms.get(in.column()))
                            || (shape.ranged().sides() != 0
                                    && shape.ranged().equals(terms.get(in.column()))));
        }
    }

    static Address addressOf(int table, Predicate filter, List<Term> terms) {
        // Sorted, so that the order in which a query names its columns makes no other shape.
        Map<Term, Value> equal = new TreeMap<>(Comparator.comparing(Term::toString));
        Term ranged = ANYTHING;
        Domain narrowest = Domain.NOT_NULL;
        for (var entry : NormalForm.hull(filter).domains().entrySet()) {
            Domain domain = entry.getValue();
            if (domain.nullable() || domain.isEmpty()) {
                continue;
            }
            Range first = domain.ranges().get(0);
            Value low = first.low();
            if (domain.ranges().size() == 1 && low != null && low.equals(first.high())) {
                equal.put(terms.get(entry.getKey()), low);
            } else if (closedEnds(domain) > closedEnds(narrowest)) {
                ranged = terms.get(entry.getKey());
                narrowest = domain;
            }
        }
        Tuple key = new Tuple(equal.size());
        int cell = 0;
        for (Value each : equal.values()) {
            key.set(cell++, each);
        }
        return new Address(
                table, new Shape(List.copyOf(equal.keySet()), ranged), key, narrowest.ranges());
    }

    private static int closedEnds(Domain domain) {
        List<Range> ranges = domain.ranges();
        return (ranges.get(0).low() == null ? 0 : 1)
                + (ranges.get(ranges.size() - 1).high() == null ? 0 : 1);
    }

    void add(Matches matches) {
        Address address = matches.address();
        Intervals<Matches> bucket =
                shapesOf(address.table())
                        .computeIfAbsent(address.shape(), shape -> new HashMap<>())
                        .computeIfAbsent(
                                address.key(),
                                key -> new Intervals<>(each -> !each.is(Phase.CLOSED)));
        address.ranges().forEach(range -> bucket.add(range, matches));
    }

    /** Takes out a filter that was added, and has just been closed. */
    void remove(Matches matches) {
        Address address = matches.address();
        var shapes = shapesOf(address.table());
        var buckets = Objects.requireNonNull(shapes.get(address.shape()));
        if (Objects.requireNonNull(buckets.get(address.key())).forget(address.ranges().size())) {
            buckets.remove(address.key());
        }
        if (buckets.isEmpty()) {
            shapes.remove(address.shape());
        }
    }

    void probe(Tuple row, Consumer<Matches> candidate) {
        for (var entry : shapesOf((int) row.getLong(Rows.TABLE)).entrySet()) {
            Shape shape = entry.getKey();
            Intervals<Matches> bucket =
                    entry.getValue().get(Term.evaluateAll(shape.equal(), row, row));
            if (bucket != null) {
                shape.ranged().evaluate(row, row, value, 0);
                if (!value.isNull(0)) {
                    bucket.stab(value, candidate);
                }
            }
        }
    }

    private Map<Shape, Map<Tuple, Intervals<Matches>>> shapesOf(int table) {
        return byTable.computeIfAbsent(table, each -> new LinkedHashMap<>());
    }
}
