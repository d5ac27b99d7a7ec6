package dev.weir.core.analysis;

import static java.math.BigInteger.ONE;

import dev.weir.core.query.Column;
import dev.weir.core.query.Conjunction;
import dev.weir.core.query.Domain;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.query.Query;
import dev.weir.core.query.Size;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a conjunction implies about its columns, which Arasu et al. call P+. It reasons
 * over whole numbers, so {@code a > 10 AND a < 12} gives {@code a = 11}.
 */
public final class Closure {
    /** Holes in domains can make bounds creep. Stopping early only leaves them wider. */
    private static final int MAX_ROUNDS = 64;

    /** What it costs to copy or intersect one range of a domain. */
    private static final long STEPS_PER_RANGE = 10;

    private final Query query;
    private final Conjunction written;
    private final Gaps gaps;
    private final SortedMap<Integer, Domain> domains;
    private final Budget budget;
    private boolean settled;

    private Closure(Query query, Conjunction written, Gaps gaps, Budget budget) {
        this.budget = budget;
        this.query = query;
        this.written = written;
        this.gaps = gaps;
        this.domains = new TreeMap<>(written.domains());
    }

    /** Empty if no combination of rows satisfies the conjunction. */
    static Optional<Closure> of(Query query, Conjunction conjunction, Budget budget) {
        budget.spend(query.columns().size());
        conjunction.domains().values().forEach(domain -> budget.spend(stepsFor(domain)));
        return Gaps.of(conjunction.edges(), budget)
                .map(gaps -> new Closure(query, conjunction, gaps, budget))
                .filter(Closure::narrowDomains);
    }

    /** The closure of another conjunction over the same query. */
    Optional<Closure> with(Conjunction other) {
        return of(query, other, budget);
    }

    /** All who ask the closure pay from this. */
    Budget budget() {
        return budget;
    }

    private static long stepsFor(Domain domain) {
        return STEPS_PER_RANGE * (1L + domain.ranges().size());
    }

    private boolean narrowDomains() {
        for (int round = 0; round < MAX_ROUNDS && !settled; round++) {
            settled = true;
            for (int column : gaps.columns()) {
                Domain narrowed = narrow(column);
                settled &= narrowed.equals(domains.put(column, narrowed));
            }
            if (domains.values().stream().anyMatch(Domain::isEmpty)) {
                return false;
            }
        }
        return true;
    }

    private Domain narrow(int column) {
        Domain domain = domainOf(column).withNull(false);
        budget.spend(stepsFor(domain) + 3L * gaps.columns().size());
        BigInteger low = null;
        BigInteger high = null;
        for (int other : gaps.columns()) {
            BigInteger fixed = gaps.fixedBetween(other, column);
            if (fixed != null) {
                budget.spend(stepsFor(domain));
                domain = other == column ? domain : domain.intersect(domainOf(other).shift(fixed));
                continue;
            }
            BigInteger above = sum(lower(other), gaps.between(other, column));
            if (above != null) {
                low = low == null ? above : low.max(above);
            }
            BigInteger below = difference(upper(other), gaps.between(column, other));
            if (below != null) {
                high = high == null ? below : high.min(below);
            }
        }
        return domain.intersect(Domain.between(low, high));
    }

    public Conjunction written() {
        return written;
    }

    public Domain domainOf(int column) {
        return domains.getOrDefault(column, Domain.ANY);
    }

    /** How many values the column takes in rows that pass the filter of its stream. */
    public Size sizeOf(int column) {
        Domain domain = domainOf(column);
        Size limit = query.limitOf(column);
        return query.column(column).sizeOf(domain).min(limit);
    }

    /** Null if the column has no lower bound, or is dense. */
    @Nullable BigInteger lower(int column) {
        return query.column(column).isDense() ? null : domainOf(column).least();
    }

    /** Null if the column has no upper bound, or is dense. */
    @Nullable BigInteger upper(int column) {
        return query.column(column).isDense() ? null : domainOf(column).greatest();
    }

    /** The least value of {@code to - from}, or null if it has none. */
    @Nullable BigInteger gap(int from, int to) {
        budget.spend(3);
        BigInteger byEdges = gaps.between(from, to);
        BigInteger byBounds = difference(lower(to), upper(from));
        return byBounds != null && Gaps.exceeds(byBounds, byEdges) ? byBounds : byEdges;
    }

    /** Whether the value of either column gives that of the other. */
    boolean areTied(int left, int right) {
        budget.spend(1);
        return gaps.fixedBetween(left, right) != null;
    }

    /** Whether the columns hold the same value, which can be NULL. */
    public boolean areSame(int left, int right) {
        budget.spend(3);
        return BigInteger.ZERO.equals(gaps.fixedBetween(left, right))
                || (domainOf(left).equals(Domain.ONLY_NULL)
                        && domainOf(right).equals(Domain.ONLY_NULL));
    }

    /** Whether the column can be the same as any other. */
    boolean isCompared(int column) {
        return gaps.touches(column) || domainOf(column).equals(Domain.ONLY_NULL);
    }

    /** The written edges that join two streams. */
    public List<Edge> joins() {
        return written.edges().stream().filter(query::crossesStreams).toList();
    }

    /** All that is implied about the carried columns of one stream. */
    public Conjunction filterOf(int stream) {
        SortedMap<Integer, Domain> own = new TreeMap<>();
        List<Edge> edges = new ArrayList<>();
        List<Integer> carried = query.carriedBy(stream);
        for (int from : carried) {
            own.put(from, domainOf(from));
            for (int to : carried) {
                BigInteger gap = from == to ? null : gaps.between(from, to);
                if (gap != null && Gaps.exceeds(gap, difference(lower(to), upper(from)))) {
                    edges.add(
                            new Edge(from, query.column(from).isDense() ? gap.min(ONE) : gap, to));
                }
            }
        }
        return new Conjunction(own, edges);
    }

    /** Whether nothing is implied beyond what it knows. Only then can it refute a bound. */
    boolean isComplete() {
        for (Edge edge : written.edges()) {
            for (int end : List.of(edge.from(), edge.to())) {
                Column column = query.column(end);
                boolean ordersListedValues =
                        column.isDense()
                                && domainOf(end).isFinite()
                                && !areTied(edge.from(), edge.to());
                if (ordersListedValues || column.step().compareTo(ONE) > 0) {
                    return false;
                }
            }
        }
        return settled;
    }

    static @Nullable BigInteger sum(@Nullable BigInteger a, @Nullable BigInteger b) {
        return a == null || b == null ? null : a.add(b);
    }

    private static @Nullable BigInteger difference(@Nullable BigInteger a, @Nullable BigInteger b) {
        return a == null || b == null ? null : a.subtract(b);
    }
}
