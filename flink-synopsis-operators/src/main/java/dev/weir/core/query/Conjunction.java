package dev.weir.core.query;

import dev.weir.core.query.Predicate.Edge;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Conditions that hold together.
 *
 * @param domains by column. A column that is absent can take any value.
 * @param edges comparisons between columns
 */
public record Conjunction(SortedMap<Integer, Domain> domains, List<Edge> edges)
        implements Serializable {
    public static final Conjunction TRUE = new Conjunction(new TreeMap<>(), List.of());

    public Conjunction {
        domains = Collections.unmodifiableSortedMap(new TreeMap<>(domains));
        edges = edges.stream().distinct().toList();
    }

    public static Conjunction of(int column, Domain domain) {
        SortedMap<Integer, Domain> domains = new TreeMap<>();
        domains.put(column, domain);
        return new Conjunction(domains, List.of());
    }

    public static Conjunction of(Edge edge) {
        SortedMap<Integer, Domain> domains = new TreeMap<>();
        domains.put(edge.from(), Domain.NOT_NULL);
        domains.put(edge.to(), Domain.NOT_NULL);
        return new Conjunction(domains, List.of(edge));
    }

    public static Conjunction allOf(List<Conjunction> parts) {
        SortedMap<Integer, Domain> domains = new TreeMap<>();
        List<Edge> edges = new ArrayList<>();
        for (Conjunction part : parts) {
            part.domains.forEach((column, d) -> domains.merge(column, d, Domain::intersect));
            edges.addAll(part.edges);
        }
        return new Conjunction(domains, edges);
    }

    public Conjunction and(Conjunction other) {
        return allOf(List.of(this, other));
    }

    public Domain domainOf(int column) {
        return domains.getOrDefault(column, Domain.ANY);
    }

    /** True only if nothing satisfies it. Finding every such case takes the closure. */
    public boolean hasEmptyDomain() {
        return domains.values().stream().anyMatch(Domain::isEmpty);
    }
}
