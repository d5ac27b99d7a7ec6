package dev.weir.core.standing;

import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Collects the result of an invocation, or the share that some shards have in it. */
final class Tally {
    private final Plan.Result result;
    private final Limits limits;
    private final int keys;
    private final int width;
    private final List<Tuple> rows = new ArrayList<>();
    private final Map<Tuple, Tuple> groups = new HashMap<>();
    private final Tuple single = new Tuple(Aggregate.WIDTH);

    /** The least that the rows would take in JSON, with all their keys and aggregates. */
    private long leastBytes;

    Tally(Plan.Result result, Limits limits) {
        this.result = result;
        this.limits = limits;
        keys = result.keys().size();
        width = keys + Aggregate.WIDTH * result.aggregates().size();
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
            aggregate.merge(single, 0, group, stateOf(i));
        }
    }

    /** Adds one of the {@link #partials} of another tally. Further cells may follow it. */
    void merge(Tuple partial) {
        if (!result.isGrouped()) {
            keep(partial);
            return;
        }
        Tuple group = keys == 0 ? rows.get(0) : groupOf(partial.resized(keys));
        for (int i = 0; i < result.aggregates().size(); i++) {
            result.aggregates().get(i).merge(partial, stateOf(i), group, stateOf(i));
        }
    }

    List<Tuple> partials() {
        return rows;
    }

    /** The result, sorted so that it does not depend on how rows were sharded. */
    List<Tuple> finish() {
        List<Tuple> finished = new ArrayList<>(rows.size());
        for (Tuple row : rows) {
            Tuple group = row.resized(keys + result.aggregates().size());
            for (int i = 0; i < result.aggregates().size(); i++) {
                group.set(keys + i, result.aggregates().get(i).resultOf(row, stateOf(i)));
            }
            finished.add(Term.evaluateAll(result.outputs(), group, group));
        }
        finished.sort(null);
        return finished;
    }

    private int stateOf(int aggregate) {
        return keys + Aggregate.WIDTH * aggregate;
    }

    private Tuple groupOf(Tuple key) {
        return groups.computeIfAbsent(key, absent -> keep(absent.resized(width)));
    }

    private Tuple keep(Tuple row) {
        rows.add(row);
        leastBytes += 3L * Math.max(result.outputs().size(), keys + result.aggregates().size());
        for (int cell = 0; cell < keys; cell++) {
            if (!row.isLong(cell) && !row.isNull(cell) && !row.get(cell).isNumber()) {
                leastBytes += row.get(cell).bytes().length;
            }
        }
        if (rows.size() > limits.answerRows()) {
            throw limits.tooManyRows();
        }
        if (leastBytes > limits.answerBytes()) {
            throw limits.tooManyBytes();
        }
        return row;
    }
}
