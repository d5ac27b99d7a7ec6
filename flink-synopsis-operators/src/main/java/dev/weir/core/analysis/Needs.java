package dev.weir.core.analysis;

import static java.math.BigInteger.ONE;

import dev.weir.core.analysis.Bucketing.Cuts;
import dev.weir.core.analysis.Bucketing.Exact;
import dev.weir.core.analysis.Bucketing.Window;
import dev.weir.core.analysis.StreamLayout.KeyPart;
import dev.weir.core.analysis.StreamLayout.Shape;
import dev.weir.core.analysis.StreamLayout.Slot;
import dev.weir.core.analysis.Violation.Condition;
import dev.weir.core.query.Column;
import dev.weir.core.query.Domain;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.query.Query;
import dev.weir.core.query.Size;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What each stream must remember to answer one conjunction, and the conditions that this violates.
 *
 * <p>Selected columns and the sides of equalities are kept exactly. An inequality is
 * <em>closed</em> if finitely many buckets settle it, and otherwise <em>open</em>. A bag allows no
 * open edge. Without duplicates, the row with the most extreme value can stand for the others.
 */
final class Needs {
    /** Beyond this many values, listing cuts costs more than it saves. */
    private static final long MAX_CUTS = 10_000;

    private final Query query;
    private final Closure closure;
    private final boolean counts;

    private final List<Integer> exact = new ArrayList<>();
    private final Map<Slot, Bucketing> closedUses = new LinkedHashMap<>();
    private final Set<Slot> openUses = new LinkedHashSet<>();
    private final List<Edge> open = new ArrayList<>();
    private final List<Violation> unboundedKeys = new ArrayList<>();
    private final List<Violation> obstacles = new ArrayList<>();

    /** Lays out a conjunction. {@code counts} says whether duplicates change the result. */
    static Needs of(Query query, Closure closure, boolean counts) {
        Needs lean = new Needs(query, closure, counts, false);
        if (lean.obstacles.isEmpty()) {
            return lean;
        }
        boolean hasLimit =
                lean.openUses.stream().anyMatch(use -> closure.sizeOf(use.column()).isFinite());
        return hasLimit ? new Needs(query, closure, counts, true) : lean;
    }

    private Needs(Query query, Closure closure, boolean counts, boolean keepsLimitedColumns) {
        this.query = query;
        this.closure = closure;
        this.counts = counts;
        List<Edge> inequalities = new ArrayList<>();
        for (Edge edge : closure.joins()) {
            if (closure.areTied(edge.from(), edge.to())) {
                requireExact(Condition.EQUALITY, Stream.of(edge.from(), edge.to()));
            } else {
                inequalities.add(edge);
            }
        }
        query.selection().columns().forEach(c -> requireExact(Condition.SELECTED, Stream.of(c)));
        if (keepsLimitedColumns) {
            inequalities.stream()
                    .filter(edge -> !isClosed(edge))
                    .flatMap(edge -> Stream.of(edge.from(), edge.to()))
                    .filter(column -> closure.sizeOf(column).isFinite())
                    .forEach(this::keepExactly);
        }
        inequalities.forEach(this::addInequality);
        findObstacles();
    }

    /** Conditions C1 and C2. The synopsis still works, but grows with these keys. */
    List<Violation> unboundedKeys() {
        return unboundedKeys;
    }

    /** Condition C3. No synopsis works. */
    List<Violation> obstacles() {
        return obstacles;
    }

    private void requireExact(Condition condition, Stream<Integer> sides) {
        List<Integer> columns = sides.sorted().toList();
        columns.forEach(this::keepExactly);
        if (columns.stream().anyMatch(column -> !closure.sizeOf(column).isFinite())) {
            unboundedKeys.add(new Violation(condition, columns, closure.isComplete()));
        }
    }

    private void keepExactly(int column) {
        if (!isExact(column)) {
            exact.add(column);
        }
    }

    private boolean isExact(int column) {
        return exact.stream().anyMatch(kept -> standsFor(kept, column));
    }

    private boolean standsFor(int column, int other) {
        return query.streamOf(column) == query.streamOf(other) && closure.areTied(column, other);
    }

    private boolean isClosed(Edge edge) {
        if (query.column(edge.from()).isDense()) {
            return closure.domainOf(edge.from()).isFinite()
                    || closure.domainOf(edge.to()).isFinite();
        }
        return closure.upper(edge.from()) != null && closure.lower(edge.to()) != null;
    }

    private void addInequality(Edge edge) {
        if (isClosed(edge)) {
            addClosedUse(edge, new Slot(edge.from(), false));
            addClosedUse(edge, new Slot(edge.to(), true));
        } else if (!isExact(edge.from()) || !isExact(edge.to())) {
            open.add(edge);
            addOpenUse(new Slot(edge.from(), false));
            addOpenUse(new Slot(edge.to(), true));
        }
    }

    private void addOpenUse(Slot use) {
        if (!isExact(use.column()) && openUses.stream().noneMatch(slot -> serves(slot, use))) {
            openUses.add(use);
        }
    }

    private boolean serves(Slot slot, Slot use) {
        return slot.greatest() == use.greatest() && standsFor(slot.column(), use.column());
    }

    private void addClosedUse(Edge edge, Slot use) {
        if (!isExact(use.column())) {
            bucketsThatSettle(edge, use)
                    .ifPresent(buckets -> closedUses.merge(use, buckets, Bucketing::refine));
        }
    }

    /** Empty if the filters alone make the edge true. */
    private Optional<Bucketing> bucketsThatSettle(Edge edge, Slot use) {
        int partner = use.greatest() ? edge.from() : edge.to();
        Column partnerColumn = query.column(partner);
        Domain partnerValues = closure.domainOf(partner);
        if (partnerColumn.isDense()) {
            Domain listed =
                    partnerValues.isFinite() ? partnerValues : closure.domainOf(use.column());
            return Optional.of(new Cuts(listed.values(ONE)));
        }
        BigInteger highestFrom = Objects.requireNonNull(closure.upper(edge.from()));
        BigInteger lowestTo = Objects.requireNonNull(closure.lower(edge.to()));
        if (highestFrom.add(edge.gap()).compareTo(lowestTo) <= 0) {
            return Optional.empty();
        }
        BigInteger towardsUse = use.greatest() ? edge.gap() : edge.gap().negate();
        Window window =
                use.greatest()
                        ? new Window(lowestTo, highestFrom.add(towardsUse))
                        : new Window(lowestTo.add(towardsUse), highestFrom);
        if (partnerColumn.sizeOf(partnerValues).isAtMost(MAX_CUTS)) {
            Cuts cuts =
                    new Cuts(
                            partnerValues.values(partnerColumn.step()).stream()
                                    .map(value -> value.plus(towardsUse))
                                    .toList());
            if (!cuts.cuts().isEmpty()
                    && width(use.column(), cuts).isBelow(width(use.column(), window))) {
                return Optional.of(cuts);
            }
        }
        return Optional.of(window);
    }

    private Size width(int column, Bucketing bucketing) {
        Column described = query.column(column);
        Domain domain = closure.domainOf(column);
        if (bucketing instanceof Cuts listed) {
            return described.sizeOf(domain).min(Size.of(2L * listed.cuts().size() + 1));
        }
        if (bucketing instanceof Window window) {
            Domain range = Domain.between(window.low(), window.high());
            Size withBothEnds = described.sizeOf(domain.intersect(range)).plus(Size.of(2));
            return described.sizeOf(domain).min(range.size(ONE)).min(withBothEnds);
        }
        return closure.sizeOf(column);
    }

    private void findObstacles() {
        if (counts) {
            for (Edge edge : open) {
                List<Integer> sides = List.of(edge.from(), edge.to());
                obstacles.add(new Violation(Condition.INEQUALITY, sides, closure.isComplete()));
            }
            return;
        }
        // With one slot no theorem is needed: a more extreme value keeps all its edges true.
        Optional<List<Slot>> crowded =
                IntStream.range(0, query.streams().size())
                        .mapToObj(this::openUsesOf)
                        .filter(uses -> uses.size() > 1)
                        .findFirst();
        if (crowded.isEmpty()) {
            return;
        }
        if (isWithinTheorem()) {
            new ExtremeClash(query, closure).among(open).ifPresent(obstacles::add);
        } else {
            List<Integer> columns = crowded.get().stream().map(Slot::column).toList();
            obstacles.add(new Violation(Condition.SEVERAL_EXTREMES, columns, false));
        }
    }

    /** Theorem 5.2 knows no offsets, and no open edge that one end keeps exactly. */
    private boolean isWithinTheorem() {
        return closure.written().edges().stream()
                        .allMatch(edge -> edge.gap().signum() == 0 || edge.gap().equals(ONE))
                && open.stream().noneMatch(edge -> isExact(edge.from()) || isExact(edge.to()));
    }

    private List<Slot> openUsesOf(int stream) {
        return openUses.stream().filter(use -> query.streamOf(use.column()) == stream).toList();
    }

    /** The synopsis of one stream. Meaningful only without obstacles. */
    StreamLayout layoutOf(int stream) {
        List<Slot> slots = counts ? List.of() : slotsOf(stream);
        Map<Integer, Bucketing> buckets = new LinkedHashMap<>();
        exact.forEach(column -> buckets.put(column, new Exact()));
        closedUses.forEach(
                (use, bucketing) -> {
                    if (slots.size() != 1 || !serves(slots.get(0), use)) {
                        buckets.merge(use.column(), bucketing, Bucketing::refine);
                    }
                });
        List<KeyPart> key = new ArrayList<>();
        buckets.forEach(
                (column, bucketing) -> {
                    if (query.streamOf(column) == stream && !repeats(key, column, bucketing)) {
                        key.add(new KeyPart(column, bucketing, 1, width(column, bucketing)));
                    }
                });
        Shape shape = slots.size() > 1 ? shapeOf(slots) : null;
        Size perKey = shape == null ? Size.ONE : shape.count().times(Size.of(slots.size()));
        Size entries = perKey;
        for (KeyPart part : key) {
            entries = entries.times(part.width());
            perKey = part.isExact() ? perKey : perKey.times(part.width());
        }
        return new StreamLayout(key, slots, shape, entries, perKey);
    }

    private boolean repeats(List<KeyPart> key, int column, Bucketing bucketing) {
        return key.stream()
                .anyMatch(
                        part ->
                                part.bucketing().equals(bucketing)
                                        && BigInteger.ZERO.equals(
                                                closure.gap(part.column(), column))
                                        && closure.areTied(part.column(), column));
    }

    /** With no open use, the free slot replaces the widest buckets. */
    private List<Slot> slotsOf(int stream) {
        List<Slot> uses = openUsesOf(stream);
        if (!uses.isEmpty()) {
            return uses;
        }
        Comparator<Map.Entry<Slot, Bucketing>> byWidth =
                Comparator.comparing(
                        use ->
                                Objects.requireNonNull(
                                        width(use.getKey().column(), use.getValue()).count()));
        return closedUses.entrySet().stream()
                .filter(use -> query.streamOf(use.getKey().column()) == stream)
                .filter(use -> !closedUses.containsKey(opposite(use.getKey())))
                .max(byWidth)
                .map(Map.Entry::getKey)
                .stream()
                .toList();
    }

    private static Slot opposite(Slot use) {
        return new Slot(use.column(), !use.greatest());
    }

    private Shape shapeOf(List<Slot> slots) {
        @Nullable BigInteger low = null;
        @Nullable BigInteger high = null;
        for (Slot use : openUses) {
            BigInteger lower = closure.lower(use.column());
            BigInteger upper = closure.upper(use.column());
            low = lower == null ? low : low == null ? lower : low.min(lower);
            high = upper == null ? high : high == null ? upper : high.max(upper);
        }
        return new Shape(slots.stream().map(Slot::column).distinct().toList(), low, high);
    }
}
