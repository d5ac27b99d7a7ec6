package dev.weir.core.query;

import dev.weir.core.query.Predicate.And;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.query.Predicate.In;
import dev.weir.core.query.Predicate.Or;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Turns a predicate into conjunctions. */
public final class NormalForm {
    /** A synopsis key marks the alternatives that a row passes in one long. */
    public static final int MAX_ALTERNATIVES = Long.SIZE;

    private NormalForm() {}

    /** Conjunctions whose union is the predicate, unless that takes too many. */
    public static Optional<List<Conjunction>> alternatives(Predicate predicate) {
        if (predicate instanceof And and) {
            return product(and.terms());
        }
        if (predicate instanceof Or or) {
            return sum(or.terms());
        }
        return Optional.of(possible(List.of(hull(predicate))));
    }

    /** One conjunction that the predicate implies. It can admit rows that the predicate rejects. */
    public static Conjunction hull(Predicate predicate) {
        if (predicate instanceof In in) {
            return Conjunction.of(in.column(), in.domain());
        }
        if (predicate instanceof Edge edge) {
            return Conjunction.of(edge);
        }
        if (predicate instanceof And and) {
            return Conjunction.allOf(and.terms().stream().map(NormalForm::hull).toList());
        }
        return hullOf(((Or) predicate).terms().stream().map(NormalForm::hull).toList());
    }

    private static Conjunction hullOf(List<Conjunction> alternatives) {
        List<Conjunction> possible = possible(alternatives);
        if (possible.isEmpty()) {
            return alternatives.isEmpty() ? Conjunction.TRUE : alternatives.get(0);
        }
        SortedMap<Integer, Domain> domains = new TreeMap<>();
        for (int column : possible.get(0).domains().keySet()) {
            domains.put(
                    column, Domain.union(possible.stream().map(c -> c.domainOf(column)).toList()));
        }
        List<Edge> edges = new ArrayList<>(possible.get(0).edges());
        possible.forEach(alternative -> edges.retainAll(alternative.edges()));
        return new Conjunction(domains, edges);
    }

    private static Optional<List<Conjunction>> product(List<Predicate> terms) {
        List<Conjunction> shared = new ArrayList<>();
        List<List<Conjunction>> choices = new ArrayList<>();
        for (Predicate term : terms) {
            Optional<List<Conjunction>> options = alternatives(term);
            if (options.isEmpty()) {
                return options;
            }
            if (options.get().size() == 1) {
                shared.addAll(options.get());
            } else {
                choices.add(options.get());
            }
        }
        // The shared part comes first, as it often rules choices out.
        List<Conjunction> product = possible(List.of(Conjunction.allOf(shared)));
        for (List<Conjunction> options : choices) {
            List<Conjunction> extended = new ArrayList<>();
            product.forEach(left -> options.forEach(right -> extended.add(left.and(right))));
            product = possible(extended);
            if (product.size() > MAX_ALTERNATIVES) {
                return Optional.empty();
            }
        }
        return Optional.of(product);
    }

    private static Optional<List<Conjunction>> sum(List<Predicate> terms) {
        // Alternatives about one and the same column merge, so an IN list counts once.
        SortedMap<Integer, List<Conjunction>> byOnlyColumn = new TreeMap<>();
        List<Conjunction> sum = new ArrayList<>();
        for (Predicate term : terms) {
            Optional<List<Conjunction>> options = alternatives(term);
            if (options.isEmpty()) {
                return options;
            }
            for (Conjunction option : options.get()) {
                if (option.domains().isEmpty()) {
                    return Optional.of(List.of(Conjunction.TRUE));
                }
                if (option.edges().isEmpty() && option.domains().size() == 1) {
                    byOnlyColumn
                            .computeIfAbsent(option.domains().firstKey(), c -> new ArrayList<>())
                            .add(option);
                } else {
                    sum.add(option);
                }
            }
        }
        byOnlyColumn.values().forEach(group -> sum.add(hullOf(group)));
        return Optional.of(possible(sum)).filter(all -> all.size() <= MAX_ALTERNATIVES);
    }

    private static List<Conjunction> possible(List<Conjunction> conjunctions) {
        return conjunctions.stream().filter(c -> !c.hasEmptyDomain()).distinct().toList();
    }
}
