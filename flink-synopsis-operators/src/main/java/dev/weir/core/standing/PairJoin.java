package dev.weir.core.standing;

import dev.weir.core.query.Predicate;
import dev.weir.core.query.Predicate.And;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Joins the matches of two sides at an invocation. One side is hashed on the equalities, and sorted
 * by the term that most of the other comparisons bound.
 */
final class PairJoin {
    private final List<Term> terms;
    private final List<List<Term>> keys = List.of(new ArrayList<>(), new ArrayList<>());

    /** Among rows in sorted order, each of these holds from some row on. */
    private final List<Condition> lowerBounds = new ArrayList<>();

    /** Each of these holds up to some row. */
    private final List<Condition> upperBounds = new ArrayList<>();

    private final Term sortedBy;
    private final int inner;
    private final Condition rest;

    private record Sorted(Tuple value, Tuple row) {}

    PairJoin(Plan plan) {
        terms = plan.terms();
        Set<Predicate> open = new LinkedHashSet<>(plan.joinConditions());
        for (Edge edge : edgesIn(open)) {
            Edge reverse = new Edge(edge.to(), edge.gap().negate(), edge.from());
            if (open.remove(reverse)) {
                open.remove(edge);
                keys.get(sideOf(edge.from()))
                        .add(Condition.shifted(terms.get(edge.from()), edge.gap()));
                keys.get(sideOf(edge.to())).add(terms.get(edge.to()));
            }
        }
        List<Edge> bounds = edgesIn(open);
        int sorted = mostBounded(bounds);
        sortedBy = sorted < 0 ? new Term.Constant(Value.of(0)) : terms.get(sorted);
        inner = sorted < 0 ? 1 : sideOf(sorted);
        for (Edge edge : bounds) {
            if (edge.to() == sorted || edge.from() == sorted) {
                (edge.to() == sorted ? lowerBounds : upperBounds).add(Condition.of(edge, terms));
                open.remove(edge);
            }
        }
        rest = Condition.of(new And(List.copyOf(open)), terms);
    }

    /** The comparisons of one side's term with the other's. */
    private List<Edge> edgesIn(Set<Predicate> conditions) {
        List<Edge> edges = new ArrayList<>();
        for (Predicate condition : conditions) {
            if (condition instanceof Edge edge
                    && Integer.bitCount(terms.get(edge.from()).sides()) == 1
                    && Integer.bitCount(terms.get(edge.to()).sides()) == 1) {
                edges.add(edge);
            }
        }
        return edges;
    }

    private static int mostBounded(List<Edge> edges) {
        Map<Integer, Integer> bounds = new TreeMap<>();
        for (Edge edge : edges) {
            bounds.merge(edge.from(), 1, Integer::sum);
            bounds.merge(edge.to(), 1, Integer::sum);
        }
        return bounds.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(-1);
    }

    private int sideOf(int term) {
        return terms.get(term).sides() >> 1;
    }

    void run(List<List<Tuple>> sides, Tally tally) {
        Limits.checkJoinRows((long) sides.get(0).size() + sides.get(1).size());
        Map<Tuple, List<Sorted>> buckets = index(sides.get(inner));
        List<Tuple> outer = sides.get(1 - inner);
        List<List<Sorted>> partners = new ArrayList<>(outer.size());
        long pairs = 0;
        for (Tuple row : outer) {
            Tuple key = Term.evaluateAll(keys.get(1 - inner), row, row);
            List<Sorted> candidates = narrow(row, buckets.getOrDefault(key, List.of()));
            partners.add(candidates);
            pairs += candidates.size();
        }
        if (pairs > Limits.JOIN_PAIRS) {
            throw new Refusal(
                    "The join has %,d pairs to test, which is over the limit of %,d. Shorten its"
                            + " window, or add a condition.",
                    pairs, Limits.JOIN_PAIRS);
        }
        for (int i = 0; i < outer.size(); i++) {
            for (Sorted partner : partners.get(i)) {
                Tuple left = inner == 0 ? partner.row() : outer.get(i);
                Tuple right = inner == 0 ? outer.get(i) : partner.row();
                if (rest.holds(left, right)) {
                    tally.add(left, right);
                }
            }
        }
    }

    private Map<Tuple, List<Sorted>> index(List<Tuple> rows) {
        Map<Tuple, List<Sorted>> buckets = new HashMap<>();
        for (Tuple row : rows) {
            Tuple key = Term.evaluateAll(keys.get(inner), row, row);
            Tuple value = Term.evaluateAll(List.of(sortedBy), row, row);
            if (!value.isNull(0) && IntStream.range(0, key.size()).noneMatch(key::isNull)) {
                buckets.computeIfAbsent(key, absent -> new ArrayList<>(1))
                        .add(new Sorted(value, row));
            }
        }
        buckets.values().forEach(bucket -> bucket.sort(Comparator.comparing(Sorted::value)));
        return buckets;
    }

    private List<Sorted> narrow(Tuple row, List<Sorted> bucket) {
        int from = 0;
        int to = bucket.size();
        for (Condition bound : lowerBounds) {
            from = Search.first(from, to, i -> holds(bound, row, bucket.get(i).row()));
        }
        for (Condition bound : upperBounds) {
            to = Search.first(from, to, i -> !holds(bound, row, bucket.get(i).row()));
        }
        return bucket.subList(from, to);
    }

    private boolean holds(Condition bound, Tuple outerRow, Tuple innerRow) {
        return inner == 0 ? bound.holds(innerRow, outerRow) : bound.holds(outerRow, innerRow);
    }
}
