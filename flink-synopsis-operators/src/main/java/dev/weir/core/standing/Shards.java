package dev.weir.core.standing;

import dev.weir.core.standing.Matches.Phase;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One subtask's share of the work: its rows, the matches of all queries among them, and the orders
 * that it has yet to carry out. Apart from storing a row, all work is done in {@link #step}.
 */
public final class Shards {
    /** A sweep visits every shard, so it waits for this many rows and expiries to pay for it. */
    private static final int EVENTS_PER_SWEEP = 1024;

    private final History history;
    private final Matcher matcher;
    private final Plan.Compiler compiler;
    private final Limits limits;
    private final Consumer<Tuple> parts;
    private final Map<Long, Registered> queries = new HashMap<>();
    private final Queue<Task> tasks = new ArrayDeque<>();
    private History.@Nullable Walk sweep;
    // The first expiry sweeps, as restored rows may be due.
    private long eventsSinceSweep = EVENTS_PER_SWEEP;
    private long horizon = Long.MIN_VALUE;
    private long watermark = Long.MIN_VALUE;

    private record Registered(Plan plan, List<Matches> sides) {}

    /** An order, and the shards that still owe their share of it. */
    private record Task(Order order, BitSet shards) {}

    /**
     * Starts without queries.
     *
     * @param parts takes the pieces of answers, for {@link Answers}
     */
    public Shards(History history, Plan.Compiler compiler, Limits limits, Consumer<Tuple> parts) {
        this.history = history;
        this.matcher = new Matcher(history, limits.matchBytes());
        this.compiler = compiler;
        this.limits = limits;
        this.parts = parts;
    }

    public long keptMatches() {
        return matcher.kept();
    }

    public void add(Tuple row) {
        if (Rows.timeOf(row) > horizon) {
            eventsSinceSweep++;
            history.add(row);
            matcher.match(row);
        }
    }

    public void accept(Order order) {
        tasks.add(new Task(order, history.shards()));
    }

    /** No row before this time will come, unless it is late. */
    public void raiseWatermark(long time) {
        watermark = Math.max(watermark, time);
    }

    public long watermark() {
        return watermark;
    }

    /** The invocations that are yet to be answered. */
    public List<Tuple> save() {
        List<Tuple> saved = new ArrayList<>();
        for (Task task : tasks) {
            if (task.order().kind() == Order.Kind.INVOKE) {
                Tuple cells = task.order().toTuple().resized(Order.WIDTH + 1);
                cells.set(Order.WIDTH, Value.ofBytes(task.shards().toByteArray()));
                saved.add(cells);
            }
        }
        return saved;
    }

    /** Takes on what any subtask saved, as far as it is owed by shards that are now here. */
    public void restore(Tuple saved) {
        BitSet owing = BitSet.valueOf(saved.get(Order.WIDTH).bytes());
        owing.and(history.shards());
        if (!owing.isEmpty()) {
            tasks.add(new Task(Order.from(saved), owing));
        }
    }

    /** Does a little work. Returns false if there was none that could be done yet. */
    public boolean step() {
        if (sweep != null) {
            sweep = sweep.step() ? sweep : null;
            return true;
        }
        Task next = tasks.peek();
        if (next == null || !isDue(next.order())) {
            return matcher.step();
        }
        Order order = tasks.remove().order();
        switch (order.kind()) {
            case REGISTER -> queries.computeIfAbsent(order.query(), query -> register(order));
            case DROP -> drop(order);
            case INVOKE -> invoke(next);
            case EXPIRE -> expire(order.span().after());
            default -> {}
        }
        return true;
    }

    private void expire(long time) {
        horizon = time;
        if (++eventsSinceSweep >= EVENTS_PER_SWEEP) {
            eventsSinceSweep = 0;
            matcher.trim(horizon);
            sweep = history.sweep(horizon);
        }
    }

    private boolean isDue(Order order) {
        if (order.kind() != Order.Kind.INVOKE) {
            return true;
        }
        Registered query = queries.get(order.query());
        return order.span().now() < watermark
                && (query == null
                        || query.sides().stream()
                                .allMatch(side -> side.is(Phase.READY) || side.is(Phase.CLOSED)));
    }

    private @Nullable Registered register(Order order) {
        Plan plan;
        try {
            plan = compiler.compile(order.text());
        } catch (Refusal e) {
            // Another release accepted it. Its invocations will give the reason.
            return null;
        }
        List<Matches> sides = new ArrayList<>();
        for (int side = 0; side < plan.sides().size(); side++) {
            sides.add(new Matches(plan, side, order.span().after(), order.span().until()));
        }
        sides.forEach(matcher::open);
        return new Registered(plan, sides);
    }

    private void drop(Order order) {
        Registered query = queries.remove(order.query());
        if (query != null) {
            query.sides().forEach(matcher::close);
        }
    }

    private void invoke(Task task) {
        long place = task.order().place();
        try {
            Registered query = queries.get(task.order().query());
            Plan plan = query != null ? query.plan() : compiler.compile(task.order().text());
            if (plan.isJoin()) {
                sendSides(task, plan, query);
            } else {
                Tally tally = new Tally(plan.result(), limits);
                forEachMatch(task, plan, query, 0, row -> tally.add(row, row));
                tally.partials().forEach(row -> parts.accept(Part.of(Part.RESULT, place, row)));
            }
        } catch (Refusal e) {
            parts.accept(Part.of(Part.REFUSAL, place, Value.of(e.getMessage())));
        }
        parts.accept(Part.of(Part.END, place, Tuple.of(task.shards().cardinality())));
    }

    /** Partners can be in any shard, so they meet where the answer is put together. */
    private void sendSides(Task task, Plan plan, @Nullable Registered query) {
        List<Tuple> found = new ArrayList<>();
        for (int side : new int[] {Part.LEFT, Part.RIGHT}) {
            Set<Integer> read = plan.sides().get(side).cells();
            int width = read.isEmpty() ? 0 : Collections.max(read) + 1;
            forEachMatch(
                    task,
                    plan,
                    query,
                    side,
                    row -> {
                        Tuple cells = new Tuple(width);
                        read.forEach(cell -> cells.set(cell, row, cell));
                        found.add(Part.of(side, task.order().place(), cells));
                        Limits.checkJoinRows(found.size());
                    });
        }
        found.forEach(parts);
    }

    private void forEachMatch(
            Task task, Plan plan, @Nullable Registered query, int side, Consumer<Tuple> action) {
        Order.Span span = task.order().span();
        Consumer<Tuple> ifVisible =
                row -> {
                    if (Rows.isVisibleAt(row, span.now())) {
                        action.accept(row);
                    }
                };
        if (query != null
                && query.sides().get(side).is(Phase.READY)
                && task.shards().equals(history.shards())) {
            query.sides().get(side).between(span.after(), span.until()).forEach(ifVisible);
            return;
        }
        Condition filter = Condition.of(plan.filterOf(side), plan.terms());
        for (int shard : task.shards().stream().toArray()) {
            history.scan(
                    shard,
                    plan.sides().get(side).table(),
                    span.after(),
                    span.until(),
                    row -> {
                        if (filter.holds(row, row)) {
                            ifVisible.accept(row);
                        }
                    });
        }
    }
}
