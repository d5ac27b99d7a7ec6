package dev.weir.core.analysis;

import dev.weir.core.query.Predicate.Edge;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The longest paths along edges: how far one column must at least be above another. */
public final class Gaps {
    private final List<Integer> columns;
    private final Map<Integer, Integer> nodes = new HashMap<>();
    private final @Nullable BigInteger[][] longest;

    private Gaps(List<Edge> edges) {
        columns =
                edges.stream()
                        .flatMap(e -> Stream.of(e.from(), e.to()))
                        .distinct()
                        .sorted()
                        .toList();
        longest = new BigInteger[columns.size()][columns.size()];
        for (int node = 0; node < columns.size(); node++) {
            nodes.put(columns.get(node), node);
            longest[node][node] = BigInteger.ZERO;
        }
    }

    /** Empty if the edges contradict each other. */
    public static Optional<Gaps> of(List<Edge> edges) {
        return of(edges, Budget.unlimited());
    }

    static Optional<Gaps> of(List<Edge> edges, Budget budget) {
        Gaps gaps = new Gaps(edges);
        for (Edge edge : edges) {
            BigInteger back = gaps.between(edge.to(), edge.from());
            if (back != null && back.add(edge.gap()).signum() > 0) {
                return Optional.empty();
            }
            gaps.add(edge, budget);
        }
        return Optional.of(gaps);
    }

    private void add(Edge edge, Budget budget) {
        budget.spend(columns.size());
        int from = columns.indexOf(edge.from());
        int to = columns.indexOf(edge.to());
        for (@Nullable BigInteger[] row : longest) {
            BigInteger toStart = row[from];
            if (toStart == null) {
                continue;
            }
            BigInteger toEnd = toStart.add(edge.gap());
            if (!exceeds(toEnd, row[to])) {
                continue;
            }
            budget.spend(row.length);
            for (int target = 0; target < row.length; target++) {
                BigInteger onward = longest[to][target];
                if (onward != null && exceeds(toEnd.add(onward), row[target])) {
                    row[target] = toEnd.add(onward);
                }
            }
        }
    }

    /** Compares path lengths, of which null is minus infinity. */
    static boolean exceeds(BigInteger length, @Nullable BigInteger other) {
        return other == null || length.compareTo(other) > 0;
    }

    /** The columns that some edge touches. */
    List<Integer> columns() {
        return columns;
    }

    boolean touches(int column) {
        return nodes.containsKey(column);
    }

    /** The least value of {@code to - from}, or null if no path leads there. */
    public @Nullable BigInteger between(int from, int to) {
        if (from == to) {
            return BigInteger.ZERO;
        }
        Integer row = nodes.get(from);
        Integer cell = nodes.get(to);
        return row == null || cell == null ? null : longest[row][cell];
    }

    /** The value of {@code to - from}, if it has only one. */
    @Nullable BigInteger fixedBetween(int from, int to) {
        BigInteger there = between(from, to);
        BigInteger back = there == null ? null : between(to, from);
        return back != null && back.negate().equals(there) ? there : null;
    }
}
