package dev.weir.core.synopsis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.analysis.Layout;
import dev.weir.core.query.Column;
import dev.weir.core.query.Domain;
import dev.weir.core.query.NormalForm;
import dev.weir.core.query.Predicate;
import dev.weir.core.query.Query;
import dev.weir.core.query.Selection;
import dev.weir.core.query.Source;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What leaves a reducer must add up to what entered it, by whichever path a row takes. */
class ReducerTest {
    private final Map<Long, Long> sent = new HashMap<>();
    private final Map<Long, Long> received = new HashMap<>();
    private long messages;

    /** Counts the rows of each key from zero to a greatest one. */
    static Reducer counting(long greatestKey) {
        Predicate where =
                Predicate.and(
                        Predicate.equal(0, 1), new Predicate.In(1, Domain.between(0, greatestKey)));
        Query query =
                new Query(
                        List.of(new Source("s", false), new Source("t", false)),
                        List.of(Column.whole("s.a", 0), Column.whole("t.a", 1)),
                        NormalForm.alternatives(where).orElseThrow(),
                        Selection.bag(List.of(0)),
                        List.of());
        return new Reducer(Layout.of(query), 0);
    }

    @Test
    void aDenseRangeLetsNoNeighbourIn() {
        Reducer reducer = counting(9);
        Tuple missing = new Tuple(1);
        missing.set(0, Value.NULL);
        for (int round = 0; round < 3; round++) {
            LongStream.range(0, 50).forEach(i -> send(reducer, (i * (7 + i)) % 10));
            LongStream.of(-1, 10, Long.MIN_VALUE, 1L << 32)
                    .forEach(key -> reducer.add(Tuple.of(key)));
            reducer.add(missing);
            reducer.drain(this::receive);
        }
        assertThat(received).isEqualTo(sent);
        assertThat(messages).isEqualTo(3L * sent.size());
    }

    @Test
    void stepsAsideWhileNothingMergesAndThenTriesAgain() {
        Reducer reducer = counting(9_000_000);
        LongStream.range(0, Buffer.CAPACITY).forEach(key -> send(reducer, key));
        send(reducer, 5);
        send(reducer, 5);
        assertThat(messages).isEqualTo(Buffer.CAPACITY + 2);

        LongStream.range(0, 40L * Buffer.CAPACITY).forEach(i -> send(reducer, i % 3));
        reducer.drain(this::receive);
        assertThat(messages).isLessThan(18L * Buffer.CAPACITY);
        assertThat(received).isEqualTo(sent);
    }

    private void send(Reducer reducer, long key) {
        sent.merge(key, 1L, Long::sum);
        reducer.add(Tuple.of(key));
        if (reducer.isDue()) {
            reducer.drain(this::receive);
        }
    }

    private void receive(Tuple partial) {
        messages++;
        received.merge(partial.getLong(0), partial.getLong(1), Long::sum);
    }
}
