package dev.weir.runtime.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.closing.OpenKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFinalizer;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The oracle is the same backend without a cache. */
class KeyCacheTest {
    private static final int KEYS = 40;
    private static final int ROUNDS = 6;
    private static final int STEPS = 1_200;

    @Tag("thorough")
    @ParameterizedTest
    @CsvSource({
        "NUMBERS, true, 1024",
        "NUMBERS, true, 12000",
        "NUMBERS, true, 30000",
        "NUMBERS, true, 9000000",
        "NUMBERS, false, 1024",
        "NUMBERS, false, 12000",
        "NUMBERS, false, 9000000",
        "TEXTS, true, 12000",
        "CLOSE_TEXTS, true, 16000",
        "TEXTS, false, 6000"
    })
    void behavesAsItsBackend(Subject.Keys keys, boolean isRocksDb, long bytes) throws Exception {
        for (int seed = 0; seed < Integer.getInteger("weir.seeds", 1); seed++) {
            compare(keys, isRocksDb, bytes, new Random(seed + bytes));
        }
    }

    private static void compare(Subject.Keys keys, boolean isRocksDb, long bytes, Random random)
            throws Exception {
        Subject cached = trusting(new Subject(keys, backend(isRocksDb), bytes, null));
        try (Subject plain = new Subject(keys, backend(isRocksDb), 0, null)) {
            for (int round = 0; round < ROUNDS; round++) {
                play(plain, cached, isRocksDb, random, STEPS);
                cached.cache.beginSnapshot();
                // An operator writes while it takes its snapshot.
                play(plain, cached, isRocksDb, random, 20);
                OperatorSnapshotFutures running = cached.snapshot();
                cached.cache.endSnapshot();
                Map<String, String> expected = plain.contents(KEYS);
                assertThat(cached.storedKeys())
                        .containsExactlyInAnyOrderElementsOf(plain.storedKeys());
                boolean restarts = round % 3 == 1;
                play(plain, cached, isRocksDb, random, restarts ? 0 : STEPS / 4);
                OperatorSubtaskState saved =
                        OperatorSnapshotFinalizer.create(running).getJobManagerOwnedState();
                if (restarts) {
                    cached.close();
                    cached = trusting(new Subject(keys, backend(isRocksDb), bytes, saved));
                    continue;
                }
                try (Subject restored = new Subject(keys, backend(isRocksDb), bytes, saved)) {
                    assertThat(restored.contents(KEYS)).isEqualTo(expected);
                }
            }
            assertThat(cached.contents(KEYS)).isEqualTo(plain.contents(KEYS));
        } finally {
            cached.close();
        }
    }

    private static void play(
            Subject plain, Subject cached, boolean isRocksDb, Random random, int steps)
            throws Exception {
        for (int i = 0; i < steps; i++) {
            long seed = random.nextLong();
            assertThat(step(cached, isRocksDb, new Random(seed)))
                    .isEqualTo(step(plain, isRocksDb, new Random(seed)));
            cached.cache.trim();
        }
    }

    /** Does a few things to one key, and returns what it has seen. */
    private static List<String> step(Subject on, boolean isRocksDb, Random random)
            throws Exception {
        int key = random.nextInt(3) == 0 ? 0 : random.nextInt(KEYS);
        on.select(key);
        List<String> seen =
                new ArrayList<>(List.of(on.record() == null ? "" : on.record().deadline() + ""));
        if (random.nextInt(150) == 0) {
            return List.of(on.closeBelow(random.nextInt(), KEYS).toString());
        }
        if (random.nextInt(key == 0 ? 300 : 12) == 0) {
            on.evict();
            return seen;
        }
        if (on.record() == null || random.nextBoolean()) {
            on.setRecord(OpenKey.until(key == 0 ? Long.MAX_VALUE : random.nextInt()));
        }
        for (int i = random.nextInt(4); i >= 0; i--) {
            String name = "n" + random.nextInt(key == 0 ? 90 : 12);
            long[] fresh =
                    random.longs(random.nextInt(30) == 0 ? 200 : 1 + random.nextInt(2)).toArray();
            switch (random.nextInt(12)) {
                case 0 -> on.value.update(random.nextInt(4) == 0 ? null : fresh);
                case 1, 2 -> {
                    long[] old = on.value.value();
                    seen.add(Arrays.toString(old));
                    if (old != null) {
                        old[0]++;
                        // Only RocksDB forgets a change that is not written.
                        if (!isRocksDb || random.nextBoolean()) {
                            on.value.update(old);
                        }
                    }
                }
                case 3, 4, 5 -> on.map.put(name, random.nextInt(20) == 0 ? null : fresh);
                case 6 -> on.map.remove(name);
                case 7 -> {
                    long[] old = on.map.get(name);
                    seen.add(Arrays.toString(old));
                    if (old != null) {
                        old[0]++;
                        on.map.put(name, old);
                    }
                }
                case 8 -> seen.add(on.map.contains(name) + " " + on.map.isEmpty());
                case 9 -> seen.add(list(on, key, isRocksDb, random.nextInt()).toString());
                case 10 -> on.map.putAll(Map.of(name, fresh));
                default -> {
                    if (random.nextInt(key == 0 ? 60 : 6) == 0) {
                        on.map.clear();
                    }
                }
            }
            if (isRocksDb) {
                fresh[0] = -1;
            }
        }
        return seen;
    }

    /** Changes some entries on its way. Only RocksDB promises an order. */
    private static List<String> list(Subject on, int key, boolean isRocksDb, int salt)
            throws Exception {
        List<String> listed = new ArrayList<>();
        for (Iterator<Map.Entry<String, long[]>> each = on.map.iterator(); each.hasNext(); ) {
            Map.Entry<String, long[]> entry = each.next();
            listed.add(entry.getKey() + Arrays.toString(entry.getValue()));
            int choice = Math.floorMod(entry.getKey().hashCode() + salt, 31);
            if (choice < 3) {
                // Other keys can push this one out of the cache.
                for (int other = 1; other < 9; other++) {
                    on.select(other);
                    listed.add(Arrays.toString(on.value.value()));
                }
                on.select(key);
            }
            switch (choice) {
                case 0, 3 -> each.remove();
                case 1, 4 -> entry.setValue(new long[] {salt});
                case 2, 5 -> on.map.put(entry.getKey(), new long[] {salt, salt});
                default -> {}
            }
        }
        if (!isRocksDb) {
            Collections.sort(listed);
            // Its iterators leave an empty map behind.
            if (on.map.isEmpty()) {
                on.map.clear();
            }
        }
        return listed;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void keysReachTheBackendOnlyByASnapshotOrForWantOfRoom(boolean isRocksDb) throws Exception {
        try (Subject on = trusting(new Subject(backend(isRocksDb), 100_000, null))) {
            for (int key = 0; key < 20; key++) {
                fill(on, key, 3);
            }
            on.evict();
            assertThat(on.storedKeys()).isEmpty();
            on.cache.flush();
            assertThat(on.storedKeys()).hasSize(19);

            for (int key = 20; key < 1_000; key++) {
                fill(on, key, key == 500 ? 5_000 : 3);
                assertThat(on.cache.bytes()).isLessThan(100_000);
            }
            assertThat(on.storedKeys()).hasSizeBetween(750, 990);
            on.select(500);
            assertThat(on.map.keys()).hasSize(5_000);
            if (!isRocksDb) {
                // There the operator keeps the budget, after each row.
                on.cache.trim();
            }
            assertThat(on.cache.bytes()).isLessThan(100_000);
        }
    }

    /** The deletes of a closed key wait, while it opens again and leaves the cache. */
    @Tag("thorough")
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aKeyThatOpensAgainHasNothingOfItsLastLife(int entries) throws Exception {
        try (Subject on = trusting(new Subject(backend(true), 200_000, null))) {
            for (int key = 0; key < 1_000; key++) {
                fill(on, key, 3);
            }
            for (int key = 0; key < 30; key++) {
                on.select(key);
                on.evict();
                on.select(key);
                on.setRecord(OpenKey.until(key));
                if (entries > 0) {
                    on.map.put("n1", new long[] {-1});
                }
            }
            // These have no state, so that nothing but the eviction of those sends the deletes.
            for (int key = 1_000; key < 3_000; key++) {
                on.select(key);
                on.setRecord(OpenKey.until(key));
                on.cache.trim();
                assertThat(on.cache.bytes()).isLessThanOrEqualTo(200_000);
            }
            for (int key = 0; key < 60; key++) {
                on.select(key);
                assertThat(on.value.value()).isEqualTo(key < 30 ? null : new long[] {key});
                assertThat(on.map.keys()).hasSize(key < 30 ? entries : 3);
            }
        }
    }

    /** An incremental snapshot moves the entries to files, in which one iterator finds them all. */
    @Tag("thorough")
    @ParameterizedTest
    @EnumSource(names = {"NUMBERS", "CLOSE_TEXTS"})
    void keysThatCloseInFilesLeaveNothingBehind(Subject.Keys keys) throws Exception {
        try (Subject on =
                trusting(new Subject(keys, new EmbeddedRocksDBStateBackend(true), 200_000, null))) {
            for (int key = 0; key < 3_000; key++) {
                fill(on, key * 7 % 3_000, key % 40);
                if (key % 1_000 == 999) {
                    save(on);
                }
            }
            assertThat(on.closeBelow(2_000, 0)).hasSize(2_000);
            on.cache.flush();
            assertThat(on.storedKeys().stream().sorted().toList())
                    .isEqualTo(IntStream.range(2_000, 3_000).boxed().toList());
        }
    }

    @Test
    void stateWithoutARecordIsFoundUntilAllKeysAreKnown() throws Exception {
        OperatorSubtaskState saved;
        try (Subject stock = new Subject(backend(true), 0, null)) {
            stock.select(7);
            stock.value.update(new long[] {1});
            stock.map.put("a", new long[] {2});
            saved = OperatorSnapshotFinalizer.create(stock.snapshot()).getJobManagerOwnedState();
        }
        try (Subject on = new Subject(backend(true), 100_000, saved)) {
            on.select(7);
            assertThat(on.value.value()).containsExactly(1);
            assertThat(on.map.keys()).containsExactly("a");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void stateThatIsWrittenWithoutARecordIsNotLost(boolean isRocksDb) throws Exception {
        try (Subject on = trusting(new Subject(backend(isRocksDb), 1_024, null))) {
            on.select(7);
            on.value.update(new long[] {1});
            for (int key = 8; key < 20; key++) {
                fill(on, key, 1);
            }
            on.select(7);
            assertThat(on.value.value()).containsExactly(1);

            try (Subject restored = trusting(new Subject(backend(isRocksDb), 1_024, save(on)))) {
                restored.select(7);
                assertThat(restored.value.value()).containsExactly(1);
            }
        }
    }

    /** The budgets hold a few pages of records, or all. */
    @ParameterizedTest
    @ValueSource(longs = {3_000, 200_000})
    void eachKeyClosesByItsLatestDeadlineWhilePagesSplitAndMerge(long bytes) throws Exception {
        Random random = new Random(bytes);
        Map<Integer, Long> deadlines = new TreeMap<>();
        Subject on = trusting(new Subject(backend(false), bytes, null));
        for (long now = 0; now < 1_600; now += 100) {
            for (int i = 0; i < 1_000 && now < 1_000; i++) {
                int key = random.nextInt(4_000);
                on.select(key);
                assertThat(on.record() == null ? null : on.record().due())
                        .isEqualTo(deadlines.get(key));
                deadlines.put(key, now + random.nextInt(500));
                on.setRecord(OpenKey.until(deadlines.get(key)));
                on.cache.trim();
            }
            assertThat(on.cache.bytes()).isLessThan(bytes + 2_000);
            long point = now + 50;
            List<Integer> due =
                    deadlines.keySet().stream().filter(key -> deadlines.get(key) < point).toList();
            assertThat(on.closeBelow(point, 0)).isEqualTo(due);
            due.forEach(deadlines::remove);
            if (now % 300 == 0) {
                OperatorSubtaskState saved = save(on);
                on.close();
                on = trusting(new Subject(backend(false), bytes, saved));
                assertThat(on.storedPages())
                        .isBetween(deadlines.size() / 100L, deadlines.size() / 5L);
            }
        }
        assertThat(deadlines).isEmpty();
        on.close();
    }

    @Tag("thorough")
    @Test
    void accumulatorsThatStayObjectsAreSavedAndCleared() throws Exception {
        try (Subject on = trusting(new Subject(backend(true), 100_000, null))) {
            on.select(1);
            on.setRecord(OpenKey.until(1));
            for (long count = 1; count <= 40; count++) {
                on.totals.update(GenericRowData.of(count, null));
            }
            OperatorSubtaskState saved = save(on);
            long fixed = on.cache.bytes();
            on.totals.update(GenericRowData.of(41L, StringData.fromString("x".repeat(9_000))));
            assertThat(on.cache.bytes()).isGreaterThan(fixed + 8_000);
            on.totals.update(GenericRowData.of(42L, null));
            on.totals.clear();
            OperatorSubtaskState cleared = save(on);

            try (Subject before = new Subject(backend(true), 0, saved);
                    Subject after = new Subject(backend(true), 0, cleared)) {
                before.select(1);
                after.select(1);
                assertThat(before.totals.value().getLong(0)).isEqualTo(40);
                assertThat(after.totals.value()).isNull();
            }
        }
    }

    @Tag("thorough")
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void keysOfTheFirstReleaseCloseByTheirDeadlines(boolean isRocksDb) throws Exception {
        OperatorSubtaskState saved;
        try (Subject old = new Subject(backend(isRocksDb), 0, null)) {
            for (int key = 0; key < 50; key++) {
                old.select(key);
                old.value.update(new long[] {key});
                old.saveAsFirstRelease(OpenKey.until(key));
            }
            assertThat(old.entriesOfFirstRelease()).isEqualTo(100);
            saved = OperatorSnapshotFinalizer.create(old.snapshot()).getJobManagerOwnedState();
        }
        try (Subject on = trusting(new Subject(backend(isRocksDb), 5_000, saved))) {
            assertThat(on.entriesOfFirstRelease()).isZero();
            assertThat(on.closeBelow(48, 0)).hasSize(48);
            on.cache.flush();
            assertThat(on.storedKeys()).containsExactlyInAnyOrder(48, 49);
            on.select(49);
            assertThat(on.value.value()).containsExactly(49);
        }
    }

    private static OperatorSubtaskState save(Subject on) throws Exception {
        on.cache.flush();
        return OperatorSnapshotFinalizer.create(on.snapshot()).getJobManagerOwnedState();
    }

    @Test
    void hashesTellEveryStoredKeyAndFewOthers() {
        StoredHashes hashes = new StoredHashes(() -> 1 << 20);
        List<Long> stored = new ArrayList<>();
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            if (stored.isEmpty() || random.nextInt(100) < 55) {
                // Each has a twin with the same hash.
                stored.add(random.nextInt(3_000) * (random.nextBoolean() ? 1L : 1L << 32));
                hashes.add(stored.get(stored.size() - 1));
            } else {
                hashes.remove(stored.remove(random.nextInt(stored.size())));
            }
        }
        assertThat(stored).isNotEmpty().allMatch(hashes::mayContain);
        stored.subList(1, stored.size()).forEach(hashes::remove);
        assertThat(stored)
                .filteredOn(hashes::mayContain)
                .allMatch(key -> key.hashCode() == stored.get(0).hashCode());
    }

    static void fill(Subject on, int key, int entries) throws Exception {
        on.select(key);
        on.setRecord(OpenKey.until(key));
        on.value.update(new long[] {key});
        for (int i = 0; i < entries; i++) {
            on.map.put("n" + i, new long[] {i});
        }
        on.cache.trim();
    }

    static Subject trusting(Subject subject) {
        subject.cache.trustRecordsOnce(() -> true);
        return subject;
    }

    static StateBackend backend(boolean isRocksDb) {
        return isRocksDb ? new EmbeddedRocksDBStateBackend(false) : new HashMapStateBackend();
    }
}
