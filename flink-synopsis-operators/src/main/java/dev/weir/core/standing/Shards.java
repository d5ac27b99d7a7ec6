package dev.weir.core.standing;

import dev.weir.core.standing.Matches.Phase;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One subtask's share of the work: its rows, the matches of all queries among them, and the orders
 * that it has yet to carry out. Apart from storing a row and compiling a query, all work is done in
 * {@link #step}.
 */
public final class Shards {
    /** A sweep visits every shard, so it waits for this many rows and expiries to pay for it. */
    private static final int EVENTS_PER_SWEEP = 1024;

    private static final long QUEUED_BYTES = 16 << 20;
    private static final int BYTES_PER_TASK = 300;

    /** The number of queries limits what filters up to this size take. Larger ones are weighed. */
    private static final long USUAL_FILTER_BYTES = 4 << 10;

    /** The usual filter takes about 1 kB. Together they get a third of the heap at most. */
    private static final long MAX_FILTERS = Runtime.getRuntime().maxMemory() / 3 / 1024;

    private final History history;
    private final TableWatermarks watermarks;
    private final Matcher matcher;
    private final Plans plans;
    private final Limits limits;
    private final Consumer<Tuple> parts;

    /** The queries that keep matches. The invocations of any other scan the history. */
    private final Map<Long, Registered> queries = new HashMap<>();

    private final Queue<Task> tasks = new ArrayDeque<>();
    private History.@Nullable Walk sweep;

    /** That of the first task, once it has begun. */
    private @Nullable Invocation running;

    // The first expiry sweeps, as restored rows may be due.
    private long eventsSinceSweep = EVENTS_PER_SWEEP;
    private long horizon = Long.MIN_VALUE;
    private long queuedBytes;
    private long filterBytes;
    private long barrier;

    private record Registered(List<Matches> sides, long filterBytes) {}

    /** An order, and the shards that still owe their share of it. */
    private record Task(Order order, BitSet shards) {
        long bytes() {
            return (long) BYTES_PER_TASK + order.text().length() + order.label().length();
        }
    }

    /**
     * Starts without queries.
     *
     * @param parts takes the pieces of answers, for {@link Answers}
     */
    public Shards(
            History history,
            TableWatermarks watermarks,
            Plan.Compiler compiler,
            Limits limits,
            Consumer<Tuple> parts) {
        this.history = history;
        this.watermarks = watermarks;
        this.matcher = new Matcher(history, limits.matchBytes());
        this.plans = new Plans(compiler);
        this.limits = limits;
        this.parts = parts;
    }

    public long keptMatches() {
        return matcher.kept();
    }

    /** Returns false if the row had expired before it came. */
    public boolean add(Tuple row) {
        if (Rows.timeOf(row) <= horizon) {
            history.refuse(row);
            return false;
        }
        eventsSinceSweep++;
        history.add(row);
        matcher.match(row);
        return true;
    }

    public void accept(Order order) {
        switch (order.kind()) {
            // Ahead of the invocations that wait, so that many registrations share a backfill.
            case REGISTER -> queries.computeIfAbsent(order.query(), query -> register(order));
            case INVOKE, DROP, EXPIRE -> enqueue(new Task(order, history.shards()));
            default -> {}
        }
    }

    private void enqueue(Task task) {
        tasks.add(task);
        queuedBytes += task.bytes();
    }

    /** Whether so many orders wait that the input should slow down. */
    public boolean isBehind() {
        return queuedBytes > QUEUED_BYTES;
    }

    /**
     * While more registrations are expected, no backfill starts for new ones unless orders pile up.
     */
    public void postponeBackfill(boolean postpones) {
        matcher.postpone(postpones);
    }

    /** The parts that are sent from now on follow this checkpoint's barrier. */
    public void passBarrier(long checkpoint) {
        barrier = checkpoint;
    }

    /** The invocations that are yet to be answered, and that a restore will not order again. */
    public List<Tuple> save(long checkpoint) {
        List<Tuple> saved = new ArrayList<>();
        for (Task task : tasks) {
            if (task.order().kind() == Order.Kind.INVOKE && task.order().barrier() < checkpoint) {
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
            enqueue(new Task(Order.from(saved), owing));
        }
    }

    /** Does a little work. Returns false if there was none that could be done yet. */
    public boolean step() {
        if (sweep != null) {
            sweep = sweep.step() ? sweep : null;
            return true;
        }
        Task next = tasks.peek();
        if (next == null || (running == null && !isDue(next.order()))) {
            return matcher.step(isBehind());
        }
        Order order = next.order();
        if (order.kind() == Order.Kind.INVOKE) {
            invoke(next);
            if (!next.shards().isEmpty()) {
                return true;
            }
        } else if (order.kind() == Order.Kind.DROP) {
            drop(order);
        } else {
            expire(order.span().after());
        }
        running = null;
        queuedBytes -= tasks.remove().bytes();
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
        return order.span().now() < watermarks.watermark()
                && (query == null
                        || query.sides().stream()
                                .allMatch(side -> side.is(Phase.READY) || side.is(Phase.CLOSED)));
    }

    private @Nullable Registered register(Order order) {
        long weight = Math.max(0, Plans.bytesOf(order.text()) - USUAL_FILTER_BYTES);
        if (queries.size() >= MAX_FILTERS
                || (weight > 0 && filterBytes + weight > limits.matchBytes() / 2)) {
            return null;
        }
        Plan plan;
        try {
            plan = plans.of(order.text());
        } catch (Refusal e) {
            // Another release accepted it. Its invocations will give the reason.
            return null;
        }
        List<Matches> sides = new ArrayList<>();
        for (int side = 0; side < plan.sides().size(); side++) {
            sides.add(new Matches(plan, side, order.span().after(), order.span().until()));
        }
        sides.forEach(matcher::open);
        filterBytes += weight;
        return new Registered(List.copyOf(sides), weight);
    }

    private void drop(Order order) {
        Registered query = queries.remove(order.query());
        if (query != null) {
            query.sides().forEach(matcher::close);
            filterBytes -= query.filterBytes();
        }
    }

    private void invoke(Task task) {
        Order order = task.order();
        Consumer<Tuple> stamped =
                part -> parts.accept(Part.behind(Math.max(barrier, order.barrier()), part));
        try {
            if (running == null) {
                Plan plan = plans.of(order.text());
                running = new Invocation(order, plan, limits, task.shards(), stamped);
                if (plan.sides().stream().anyMatch(side -> mayLackRows(side, order.span()))) {
                    running.markIncomplete();
                }
                Registered query = queries.get(order.query());
                if (query != null
                        && query.sides().stream().allMatch(side -> side.is(Phase.READY))
                        && task.shards().equals(history.shards())) {
                    running.readMatches(query.sides());
                    return;
                }
            }
            running.scanNextShard(history);
        } catch (Refusal e) {
            Invocation.refuse(order, e, task.shards(), stamped);
        }
    }

    private boolean mayLackRows(Plan.Side side, Order.Span span) {
        return !watermarks.hasPassed(side.table(), span.until())
                || history.evictions().overlaps(side.table(), span.after(), span.until());
    }
}
