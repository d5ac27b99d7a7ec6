package dev.weir.runtime.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFinalizer;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The cache in front of RocksDB or the heap, against sets in memory. Some keys are wide. */
class KeyedPagesTest {
    private final Random random = new Random(1);
    private final Map<String, TreeSet<Long>> expected = new HashMap<>();
    private KeyedOneInputStreamOperatorTestHarness<String, Integer, Integer> harness;
    private Host host;
    private boolean isOnHeap;

    @AfterEach
    void close() throws Exception {
        harness.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void treesComeAndGoAcrossFlushesAndRestores(boolean onHeap) throws Exception {
        isOnHeap = onHeap;
        churn(40, 3, 1);
    }

    @Tag("thorough")
    @Test
    void soDoTreesOfSeveralPagesThatOutgrowTheCache() throws Exception {
        churn(200, 12, 50_000);
    }

    @Tag("thorough")
    @Test
    void restoredStateWithTooManyKeysToSurveyIsFound() throws Exception {
        start(null);
        IntStream.range(0, 60_000).forEach(key -> toggle(key, 1, 1));
        restore();
        IntStream.range(0, 60_000).forEach(key -> toggle(key, 1, 1));
        host.pages.flush();

        assertThat(host.pages.keys()).isEmpty();
    }

    @Tag("thorough")
    @Test
    void onTheHeapTreesThatTheCacheHasNoRoomForGoToTheBackend() throws Exception {
        isOnHeap = true;
        start(null);
        int keys = 300_000;
        IntStream.range(0, keys).forEach(key -> toggle(key, 1, 1));
        assertThat(harness.numKeyedStateEntries()).isBetween(1, keys - 1);
        IntStream.range(0, keys / 2).forEach(step -> toggle(random.nextInt(keys), step % 2, 1));
        host.pages.flush();
        expected.values().removeIf(TreeSet::isEmpty);
        assertThat(new HashSet<>(host.pages.keys()).equals(expected.keySet())).isTrue();
    }

    @Test
    void onTheHeapARemovedTreeDoesNotWaitForASnapshot() throws Exception {
        isOnHeap = true;
        start(null);
        IntStream.range(0, 200).forEach(record -> toggle(1, record, 1));
        assertThat(harness.numKeyedStateEntries()).isZero();
        host.pages.flush();
        assertThat(harness.numKeyedStateEntries()).isGreaterThan(1);
        IntStream.range(0, 200).forEach(record -> toggle(1, record, 1));
        assertThat(harness.numKeyedStateEntries()).isZero();
    }

    @Test
    void onTheHeapASnapshotThatIsStillRunningSeesNoLaterChange() throws Exception {
        isOnHeap = true;
        start(null);
        IntStream.range(0, 600).forEach(step -> toggle(step % 5, step, 1));
        host.pages.flush();
        OperatorSnapshotFutures running =
                host.snapshotState(
                        1,
                        1,
                        CheckpointOptions.forCheckpointWithDefaultLocation(),
                        new MemCheckpointStreamFactory(1 << 20));
        Map<String, TreeSet<Long>> before = new HashMap<>();
        expected.forEach((key, records) -> before.put(key, new TreeSet<>(records)));

        IntStream.range(100, 900).forEach(step -> toggle(step % 5, step, 1));
        host.pages.flush();
        OperatorSubtaskState saved =
                OperatorSnapshotFinalizer.create(running).getJobManagerOwnedState();
        harness.close();
        start(saved);

        expected.putAll(before);
        IntStream.range(0, 5).forEach(key -> toggle(key, -1, 1));
    }

    private void churn(int keys, int records, int bytes) throws Exception {
        start(null);
        for (int step = 1; step <= 4_000; step++) {
            toggle(random.nextInt(keys), random.nextInt(records), bytes);
            if (step % 1_500 == 0) {
                restore();
            } else if (random.nextInt(200) == 0) {
                host.pages.flush();
            }
        }
        host.pages.flush();

        expected.values().removeIf(TreeSet::isEmpty);
        assertThat(host.pages.keys()).containsExactlyInAnyOrderElementsOf(expected.keySet());
    }

    /** Adds a record or removes it, and compares the key's tree. */
    private void toggle(int number, long record, int bytes) {
        String key = "k".repeat(number % 4 == 0 ? 40 : 0) + number;
        host.setCurrentKey(key);
        PagedTree tree = new PagedTree(host.pages);
        TreeSet<Long> records = expected.computeIfAbsent(key, absent -> new TreeSet<>());
        if (records.remove(record)) {
            tree.remove(Tuple.of(record));
        } else {
            records.add(record);
            Tuple value = new Tuple(1);
            value.set(0, Value.ofBytes(new byte[bytes]));
            tree.put(Tuple.of(record), value);
        }
        List<Long> found = new ArrayList<>();
        tree.find(Tuple.EMPTY, Tuple.EMPTY, (leaf, at) -> found.add(leaf.longInKey(at, 0)));
        assertThat(found).isEqualTo(List.copyOf(records));
    }

    private void restore() throws Exception {
        host.pages.flush();
        OperatorSubtaskState saved = harness.snapshot(1, 1);
        harness.close();
        start(saved);
    }

    private void start(OperatorSubtaskState saved) throws Exception {
        host = new Host();
        harness = new KeyedOneInputStreamOperatorTestHarness<>(host, String::valueOf, Types.STRING);
        harness.setStateBackend(
                isOnHeap ? new HashMapStateBackend() : new EmbeddedRocksDBStateBackend());
        harness.setup();
        if (saved != null) {
            harness.initializeState(saved);
        }
        harness.open();
    }

    @SuppressWarnings("serial") // The harness does not serialize it.
    private final class Host extends AbstractStreamOperator<Integer>
            implements OneInputStreamOperator<Integer, Integer> {
        private final KeyedPages<String> pages = new KeyedPages<>();

        @Override
        public void open() throws Exception {
            pages.open(getKeyedStateBackend(), "test");
            pages.cacheOnHeapToo();
        }

        @Override
        public void processElement(StreamRecord<Integer> element) {}
    }
}
