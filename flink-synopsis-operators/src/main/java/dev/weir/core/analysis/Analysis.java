package dev.weir.core.analysis;

import dev.weir.core.Verdict;
import dev.weir.core.analysis.Violation.Condition;
import dev.weir.core.query.Column;
import dev.weir.core.query.Conjunction;
import dev.weir.core.query.Domain;
import dev.weir.core.query.Measure;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.query.Query;
import dev.weir.core.query.Selection;
import dev.weir.core.query.Size;
import dev.weir.core.query.Source;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Whether a query can run in bounded memory, and on which synopses.
 *
 * <p>This decides Theorem 4.2 (duplicates kept) and Theorem 5.2 (DISTINCT) of Arasu, Babcock, Babu,
 * McAlister and Widom, <i>Characterizing Memory Requirements for Queries over Continuous Data
 * Streams</i>, PODS 2002, in polynomial time.
 *
 * @param violations empty if the query is bounded
 * @param layout null if no synopsis answers the query. Despite violations there is one when only
 *     keys are unbounded, and it grows with those keys.
 */
public record Analysis(Query query, List<Violation> violations, @Nullable Layout layout) {
    public static final int MAX_STREAMS = 64;
    public static final int MAX_COMPARISONS = 500;

    /** Bounds the work over all alternatives and extremes together. */
    private static final int MAX_TOTAL_EDGES = 8_000;

    private static final BigInteger MAX_LISTED = BigInteger.valueOf(10_000);
    private static final long STEPS_PER_VALUE = 5;

    public Analysis {
        violations = violations.stream().distinct().toList();
    }

    public static Analysis of(Query query) {
        return analyse(query, Budget.unlimited());
    }

    /** The same, which proves nothing if the budget runs out. */
    public static Analysis of(Query query, Budget budget) {
        budget.count(true);
        try {
            return analyse(query, budget);
        } catch (Budget.Exhausted e) {
            return givenUp(query, Condition.OVER_BUDGET);
        } finally {
            budget.count(false);
        }
    }

    private static Analysis givenUp(Query query, Condition why) {
        return new Analysis(query, List.of(new Violation(why, List.of(), false)), null);
    }

    private static Analysis analyse(Query query, Budget budget) {
        if (isTooLarge(query)) {
            return givenUp(query, Condition.TOO_LARGE);
        }
        Conjunction declared =
                Conjunction.allOf(
                        query.declarations().stream()
                                .map(d -> Conjunction.of(d.column(), d.domain()))
                                .toList());
        List<Closure> closures =
                query.alternatives().stream()
                        .flatMap(
                                alternative ->
                                        Closure.of(query, alternative.and(declared), budget)
                                                .stream())
                        .toList();
        if (!query.selection().ignoresDuplicates()) {
            return withCounts(query, closures);
        }
        Analysis byExtremes = withExtremes(query, closures);
        if (query.selection().measures().isEmpty()) {
            return byExtremes;
        }
        // Partial aggregates serve every MIN and MAX at once, where counting is possible.
        Analysis byCounts = withCounts(query, closures);
        return byCounts.layout != null && !byExtremes.isSmallerThan(byCounts)
                ? byCounts
                : byExtremes;
    }

    /** What the theorems say, given that the query was described in full. */
    public Verdict verdict() {
        if (violations.isEmpty()) {
            return Verdict.BOUNDED;
        }
        return violations.stream().anyMatch(Violation::proven)
                ? Verdict.UNBOUNDED
                : Verdict.NOT_PROVEN;
    }

    /** The most entries that the synopses hold. */
    public Size entries() {
        return layout == null ? Size.INFINITE : layout.entries();
    }

    /** The first few violations, in the user's names. */
    public String describeViolations() {
        List<Integer> selected =
                violations.stream()
                        .filter(v -> v.condition() == Condition.SELECTED)
                        .flatMap(v -> v.columns().stream())
                        .toList();
        Set<Condition> seen = EnumSet.noneOf(Condition.class);
        return violations.stream()
                .filter(v -> v.condition() != Condition.SELECTED || seen.add(v.condition()))
                .map(
                        v ->
                                v.condition() == Condition.SELECTED
                                        ? new Violation(v.condition(), selected, v.proven())
                                        : v)
                .map(violation -> violation.describe(query))
                .distinct()
                .limit(4)
                .collect(Collectors.joining(" "));
    }

    private boolean isSmallerThan(Analysis other) {
        return layout != null
                && other.layout != null
                && (entries().isBelow(other.entries())
                        || layout.entriesPerKey().isBelow(other.layout.entriesPerKey()));
    }

    private static boolean isTooLarge(Query query) {
        long edges = 0;
        for (Conjunction alternative : query.alternatives()) {
            edges += alternative.edges().size();
            // An equality is two edges between one pair.
            long pairs =
                    alternative.edges().stream()
                            .map(
                                    e ->
                                            List.of(
                                                    Math.min(e.from(), e.to()),
                                                    Math.max(e.from(), e.to())))
                            .distinct()
                            .count();
            if (pairs > MAX_COMPARISONS) {
                return true;
            }
        }
        long extremes = query.selection().measures().stream().filter(Measure::isExtreme).count();
        return query.streams().size() > MAX_STREAMS || edges * (1 + extremes) > MAX_TOTAL_EDGES;
    }

    private static Analysis withCounts(Query query, List<Closure> closures) {
        List<Needs> needs = closures.stream().map(c -> needsOf(query, c, true)).toList();
        if (hasObstacles(needs)) {
            return new Analysis(query, violationsOf(needs), null);
        }
        List<Branch> branches = new ArrayList<>();
        if (!closures.isEmpty()) {
            List<StreamLayout> streams =
                    IntStream.range(0, query.streams().size())
                            .mapToObj(s -> needs.stream().map(n -> n.layoutOf(s)).toList())
                            .map(Branch::concatenate)
                            .toList();
            branches.add(new Branch(closures, streams, Branch.NO_EXTREME));
        }
        boolean isFilter =
                query.streams().size() == 1 && query.selection().kind() == Selection.Kind.BAG;
        return new Analysis(
                query,
                isFilter ? List.of() : violationsOf(needs),
                new Layout(query, branches, true));
    }

    private static Analysis withExtremes(Query query, List<Closure> closures) {
        List<Needs> needs = new ArrayList<>();
        List<Violation> violations = new ArrayList<>();
        List<Branch> branches = new ArrayList<>();
        List<Measure> measures = query.selection().measures();
        for (Closure closure : closures) {
            Needs groups = needsOf(query, closure, false);
            needs.add(groups);
            violations.addAll(violationsOf(List.of(groups)));
            branches.add(branch(query, closure, groups, Branch.NO_EXTREME));
            for (int position = 0; position < measures.size(); position++) {
                Measure measure = measures.get(position);
                int column = measure.factors().get(0);
                Conjunction present =
                        closure.written().and(Conjunction.of(column, Domain.NOT_NULL));
                for (Closure narrowed : closure.with(present).stream().toList()) {
                    Needs extreme = needsOfExtreme(query, narrowed, measure);
                    needs.add(extreme);
                    branches.add(branch(query, narrowed, extreme, position));
                    if (groups.obstacles().isEmpty() && !extreme.obstacles().isEmpty()) {
                        violations.add(new Violation(Condition.AGGREGATED, List.of(column), false));
                    }
                }
            }
        }
        return new Analysis(
                query, violations, hasObstacles(needs) ? null : new Layout(query, branches, false));
    }

    /**
     * Knowing MAX(x) is knowing for each z whether some result has {@code z <= x}. So it needs what
     * a DISTINCT query needs that has this edge to one more stream.
     */
    private static Needs needsOfExtreme(Query query, Closure closure, Measure measure) {
        int column = measure.factors().get(0);
        int probe = query.columns().size();
        int probeStream = query.streams().size();
        List<Source> streams = new ArrayList<>(query.streams());
        streams.add(new Source("probe", false));
        List<Column> columns = new ArrayList<>(query.columns());
        columns.add(
                query.column(column).isDense()
                        ? Column.dense("probe", probeStream)
                        : Column.whole("probe", probeStream));
        Edge edge =
                measure.kind() == Measure.Kind.MAX
                        ? new Edge(probe, BigInteger.ZERO, column)
                        : new Edge(column, BigInteger.ZERO, probe);
        Conjunction probed = closure.written().and(Conjunction.of(edge));
        Query extended =
                new Query(
                        streams, columns, List.of(probed), query.selection(), query.declarations());
        return needsOf(
                extended, Closure.of(extended, probed, closure.budget()).orElseThrow(), false);
    }

    /** An inequality may list the values of a small domain at its other end. */
    private static Needs needsOf(Query query, Closure closure, boolean counts) {
        for (Edge edge : closure.joins()) {
            for (int end : List.of(edge.from(), edge.to())) {
                BigInteger values = query.column(end).sizeOf(closure.domainOf(end)).count();
                if (values != null
                        && values.compareTo(MAX_LISTED) <= 0
                        && !closure.areTied(edge.from(), edge.to())) {
                    closure.budget().spend(STEPS_PER_VALUE * values.longValue());
                }
            }
        }
        return Needs.of(query, closure, counts);
    }

    private static Branch branch(Query query, Closure closure, Needs needs, int extreme) {
        List<StreamLayout> streams =
                IntStream.range(0, query.streams().size()).mapToObj(needs::layoutOf).toList();
        return new Branch(List.of(closure), streams, extreme);
    }

    private static boolean hasObstacles(List<Needs> needs) {
        return needs.stream().anyMatch(n -> !n.obstacles().isEmpty());
    }

    private static List<Violation> violationsOf(List<Needs> needs) {
        List<Violation> violations = new ArrayList<>();
        needs.forEach(n -> violations.addAll(n.unboundedKeys()));
        needs.forEach(n -> violations.addAll(n.obstacles()));
        return violations;
    }
}
