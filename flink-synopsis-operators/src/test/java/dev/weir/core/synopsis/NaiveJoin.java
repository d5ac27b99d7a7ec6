package dev.weir.core.synopsis;

import dev.weir.core.query.Domain;
import dev.weir.core.query.Measure;
import dev.weir.core.query.Predicate;
import dev.weir.core.query.Query;
import dev.weir.core.query.Selection;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Keeps every row, and tests the written predicate on every combination. */
final class NaiveJoin {
    private final Query query;
    private final Predicate where;
    private final List<List<Tuple>> rows = new ArrayList<>();
    private final Tuple[] chosen;
    private final int[] cells;

    NaiveJoin(Query query, Predicate where) {
        this.query = query;
        this.where = where;
        query.streams().forEach(stream -> rows.add(new ArrayList<>()));
        chosen = new Tuple[rows.size()];
        cells = IntStream.range(0, query.columns().size()).map(query::cellOf).toArray();
    }

    void add(int stream, Tuple row) {
        rows.get(stream).add(row);
    }

    Answer answer() {
        Answer answer = new Answer(query.selection());
        forEachCounted(0, answer);
        return answer;
    }

    private void forEachCounted(int stream, Answer answer) {
        if (stream == chosen.length) {
            if (hasWitness(0)) {
                answer.addJoinedRow(result());
            }
        } else if (query.streams().get(stream).existential()) {
            forEachCounted(stream + 1, answer);
        } else {
            for (Tuple row : rows.get(stream)) {
                chosen[stream] = row;
                forEachCounted(stream + 1, answer);
            }
        }
    }

    private boolean hasWitness(int stream) {
        if (stream == chosen.length) {
            return holds(where);
        }
        if (!query.streams().get(stream).existential()) {
            return hasWitness(stream + 1);
        }
        for (Tuple row : rows.get(stream)) {
            chosen[stream] = row;
            if (hasWitness(stream + 1)) {
                return true;
            }
        }
        return false;
    }

    private List<Value> result() {
        List<Value> result = new ArrayList<>();
        query.selection().columns().forEach(column -> result.add(valueOf(column)));
        for (Measure measure : query.selection().measures()) {
            List<Value> factors = measure.factors().stream().map(this::valueOf).toList();
            result.add(
                    factors.contains(Value.NULL)
                            ? Value.NULL
                            : Value.of(
                                    factors.stream()
                                            .map(Value::number)
                                            .reduce(BigInteger.ONE, BigInteger::multiply)));
        }
        return result;
    }

    private boolean holds(Predicate predicate) {
        if (predicate instanceof Predicate.And and) {
            return and.terms().stream().allMatch(this::holds);
        }
        if (predicate instanceof Predicate.Or or) {
            return or.terms().stream().anyMatch(this::holds);
        }
        if (predicate instanceof Predicate.In in) {
            Value value = valueOf(in.column());
            return value.isNull()
                    ? in.domain().nullable()
                    : in.domain().ranges().stream().anyMatch(range -> contains(range, value));
        }
        Predicate.Edge edge = (Predicate.Edge) predicate;
        Value from = valueOf(edge.from());
        Value to = valueOf(edge.to());
        return !from.isNull() && !to.isNull() && from.plus(edge.gap()).compareTo(to) <= 0;
    }

    private static boolean contains(Domain.Range range, Value value) {
        return (range.low() == null || range.low().compareTo(value) <= 0)
                && (range.high() == null || value.compareTo(range.high()) <= 0);
    }

    private Value valueOf(int column) {
        return chosen[query.streamOf(column)].get(cells[column]);
    }

    /** For each group, how often it occurs or else its aggregates. */
    static final class Answer {
        private final Selection selection;
        final Map<List<Value>, List<Value>> groups = new HashMap<>();

        Answer(Selection selection) {
            this.selection = selection;
        }

        private void addJoinedRow(List<Value> row) {
            if (selection.kind() != Selection.Kind.DISTINCT || !groups.containsKey(row)) {
                addResult(row, 1);
            }
        }

        void addResult(List<Value> row, long times) {
            int width = selection.columns().size();
            boolean aggregates = selection.kind() == Selection.Kind.AGGREGATE;
            groups.merge(
                    row.subList(0, width),
                    aggregates ? row.subList(width, row.size()) : List.of(Value.of(times)),
                    (a, b) ->
                            IntStream.range(0, a.size())
                                    .mapToObj(
                                            i ->
                                                    combine(
                                                            aggregates
                                                                    ? selection
                                                                            .measures()
                                                                            .get(i)
                                                                            .kind()
                                                                    : Measure.Kind.EXACT_SUM,
                                                            a.get(i),
                                                            b.get(i)))
                                    .toList());
        }

        private static Value combine(Measure.Kind kind, Value a, Value b) {
            if (a.isNull() || b.isNull()) {
                return a.isNull() ? b : a;
            }
            return Value.of(
                    switch (kind) {
                        case MIN -> a.number().min(b.number());
                        case MAX -> a.number().max(b.number());
                        default -> a.number().add(b.number());
                    });
        }
    }
}
