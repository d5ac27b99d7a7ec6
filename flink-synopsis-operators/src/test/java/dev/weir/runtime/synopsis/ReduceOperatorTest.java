package dev.weir.runtime.synopsis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.query.Column;
import dev.weir.core.query.Domain;
import dev.weir.core.query.NormalForm;
import dev.weir.core.query.Predicate;
import dev.weir.core.query.Query;
import dev.weir.core.query.Selection;
import dev.weir.core.query.Source;
import dev.weir.core.synopsis.Buffer;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.state.TupleSerializer;
import java.time.Duration;
import java.util.List;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.Test;

class ReduceOperatorTest {
    private static final long LARGEST_KEY = 1_000_000;

    @Test
    void holdsRowsUntilTheIntervalABarrierOrTheEnd() throws Exception {
        try (var harness = open(Selection.bag(List.of(0)), 100)) {
            send(harness, 1, 1, 1, -5);
            // The last 10 ms of the interval are left to the network buffers.
            harness.setProcessingTime(89);
            assertThat(harness.extractOutputValues()).isEmpty();
            harness.setProcessingTime(90);
            send(harness, 2);
            harness.prepareSnapshotPreBarrier(1);
            send(harness, 3, 3);
            assertThat(harness.extractOutputValues())
                    .containsExactly(Tuple.of(1, 3), Tuple.of(2, 1));
            harness.getOperator().finish();
            assertThat(harness.extractOutputValues()).endsWith(Tuple.of(3, 2));
        }
    }

    @Test
    void sendsAtOnceWithoutAnIntervalButNeverTwiceForDistinct() throws Exception {
        try (var harness = open(Selection.distinct(List.of(0)), 0)) {
            send(harness, 1, 2, 1);
            assertThat(harness.extractOutputValues()).containsExactly(Tuple.of(1), Tuple.of(2));
        }
    }

    @Test
    void flushesAndForgetsWhenItIsFull() throws Exception {
        try (var harness = open(Selection.distinct(List.of(0)), 100)) {
            for (long key = 0; key < Buffer.CAPACITY; key++) {
                send(harness, key);
            }
            assertThat(harness.extractOutputValues()).hasSize(Buffer.CAPACITY);
            send(harness, 0);
            harness.prepareSnapshotPreBarrier(1);
            assertThat(harness.extractOutputValues()).hasSize(Buffer.CAPACITY + 1);
        }
    }

    private static void send(OneInputStreamOperatorTestHarness<Long, Tuple> harness, long... keys)
            throws Exception {
        for (long key : keys) {
            harness.processElement(key, 0);
        }
    }

    private static OneInputStreamOperatorTestHarness<Long, Tuple> open(
            Selection selection, long intervalMillis) throws Exception {
        Predicate where =
                Predicate.and(
                        Predicate.equal(0, 1), new Predicate.In(1, Domain.between(0, LARGEST_KEY)));
        Query query =
                new Query(
                        List.of(new Source("s", false), new Source("t", false)),
                        List.of(Column.whole("s.a", 0), Column.whole("t.a", 1)),
                        NormalForm.alternatives(where).orElseThrow(),
                        selection,
                        List.of());
        JoinSettings settings =
                new JoinSettings(Duration.ofMillis(intervalMillis), false, (column, value) -> "");
        var harness =
                new OneInputStreamOperatorTestHarness<>(
                        new ReduceOperator<Long>(
                                query, 0, (key, row) -> row.set(0, key), settings));
        harness.setup(TupleSerializer.INSTANCE);
        harness.open();
        return harness;
    }
}
