package dev.weir.core.standing;

import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Collects the result of an invocation, or the share that some shards have in it. */
final class Tally {
    private static final int BYTES_PER_GROUP = 80;

    private final Plan.Result result;
    private final Limits limits;
    private final int keys;
    private final int width;
    private final List<Tuple> rows = new ArrayList<>();
    private final Map<Tuple, Tuple> groups = new HashMap<>();
    private final Tuple single = new Tuple(Aggregate.WIDTH);

    /** The least that the rows would take in JSON, with all their keys and aggregates. */
    private long leastBytes;

    private long count;
    private long heapBytes;

    Tally(Plan.Result result, Limits limits) {
        this.result = result;
        this.limits = limits;
        keys = result.keys().size();
        width = keys + Aggregate.WIDTH * result.aggregates().size();
        start();
    }

    private void start() {
        if (keys == 0) {
            // Without GROUP BY, even no input has a result.
            keep(new Tuple(width));
        }
    }

    void add(Tuple left, Tuple right) {
        if (!result.isGrouped()) {
            keep(Term.evaluateAll(result.keys(), left, right));
            return;
        }
        Tuple group =
                keys == 0 ? rows.get(0) : groupOf(Term.evaluateAll(result.keys(), left, right));
        for (int i = 0; i < result.aggregates().size(); i++) {
            Aggregate aggregate = result.aggregates().get(i);
            aggregate.stateOf(left, right, single);
            merge(i, single, 0, group);
        }
    }

    /** Adds a partial result of another tally. Further cells may follow it. */
    void merge(Tuple partial) {
        if (!result.isGrouped()) {
            keep(partial);
            return;
        }
        Tuple group = keys == 0 ? rows.get(0) : groupOf(partial.resized(keys));
        for (int i = 0; i < result.aggregates().size(); i++) {
            merge(i, partial, stateOf(i), group);
        }
    }

    private void merge(int aggregate, Tuple part, int from, Tuple group) {
        int to = stateOf(aggregate);
        long before = weightOf(group, to + Aggregate.VALUE);
        result.aggregates().get(aggregate).merge(part, from, group, to);
        heapBytes += weightOf(group, to + Aggregate.VALUE) - before;
        Limits.checkHeap(heapBytes);
    }

    private static long weightOf(Tuple row, int cell) {
        return row.isLong(cell) ? 0 : row.get(cell).weight();
    }

    /** As estimated. */
    long heapBytes() {
        return heapBytes;
    }

    /** Hands over the partial results, which another tally can merge, and forgets them. */
    void drain(Consumer<Tuple> partials) {
        rows.forEach(partials);
        rows.clear();
        groups.clear();
        heapBytes = 0;
        if (result.isGrouped()) {
            // A group can come again, so only other rows count towards the limits for good.
            count = 0;
            leastBytes = 0;
        }
        start();
    }

    /** The result, sorted so that it does not depend on how rows were sharded. */
    List<Tuple> finish() {
        groups.clear();
        for (int position = 0; position < rows.size(); position++) {
            Tuple row = rows.get(position);
            Tuple group = row.resized(keys + result.aggregates().size());
            for (int i = 0; i < result.aggregates().size(); i++) {
                group.set(keys + i, result.aggregates().get(i).resultOf(row, stateOf(i)));
            }
            rows.set(position, Term.evaluateAll(result.outputs(), group, group));
        }
        rows.sort(null);
        return rows;
    }

    private int stateOf(int aggregate) {
        return keys + Aggregate.WIDTH * aggregate;
    }

    private Tuple groupOf(Tuple key) {
        return groups.computeIfAbsent(
                key,
                absent -> {
                    heapBytes += BYTES_PER_GROUP + (long) Long.BYTES * keys;
                    return keep(absent.resized(width));
                });
    }

    private Tuple keep(Tuple row) {
        rows.add(row);
        heapBytes += row.weight();
        leastBytes += 3L * Math.max(result.outputs().size(), keys + result.aggregates().size());
        for (int cell = 0; cell < keys; cell++) {
            if (!row.isLong(cell) && !row.isNull(cell) && !row.get(cell).isNumber()) {
                leastBytes += row.get(cell).bytes().length;
            }
        }
        if (++count > limits.answerRows()) {
            throw limits.tooManyRows();
        }
        if (leastBytes > limits.answerBytes()) {
            throw limits.tooManyBytes();
        }
        Limits.checkHeap(heapBytes);
        return row;
    }
}
