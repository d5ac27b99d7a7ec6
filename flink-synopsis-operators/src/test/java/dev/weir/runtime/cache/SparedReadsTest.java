package dev.weir.runtime.cache;

import static dev.weir.runtime.cache.KeyCacheTest.backend;
import static dev.weir.runtime.cache.KeyCacheTest.fill;
import static dev.weir.runtime.cache.KeyCacheTest.trusting;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a record in memory tells of a key that has left for RocksDB. */
@Tag("thorough")
class SparedReadsTest {
    @Test
    void whatAStoredKeyNeverHadIsRarelyRead() throws Exception {
        try (Subject on = trusting(new Subject(Subject.Keys.TEXTS, backend(true), 200_000, null))) {
            for (int key = 0; key < 2_000; key++) {
                fill(on, key, key % 2);
            }
            for (int key = 0; key < 1_000; key += 2) {
                on.select(key);
                assertThat(on.totals.value()).isNull();
                assertThat(on.map.keys()).isEmpty();
                on.evict();
            }
            on.cache.flush();
            assertThat(on.reads).isZero();

            for (int key = 1; key < 1_000; key += 2) {
                on.select(key);
                assertThat(on.map.get("m" + key)).isNull();
                assertThat(on.map.get("n0")).containsExactly(0);
            }
            assertThat(on.reads).isBetween(400, 600);
        }
    }

    /** Its record does not change after the first pass, and a snapshot cleans some keys. */
    @Test
    void smallValuesOfKeysThatHaveLeftAreNeitherReadNorOutOfDate() throws Exception {
        try (Subject on = trusting(new Subject(backend(true), 200_000, null))) {
            for (int key = 0; key < 2_000; key++) {
                fill(on, key, 0);
            }
            for (int pass = 0; pass < 3; pass++) {
                for (int key = 0; key < 2_000; key++) {
                    on.select(key);
                    boolean isCleared = pass > 0 && key % 3 == 0;
                    assertThat(on.value.value())
                            .isEqualTo(isCleared ? null : new long[] {key + pass});
                    on.value.update(key % 3 == 0 ? null : new long[] {key + pass + 1});
                    if (key == 1_000) {
                        on.cache.flush();
                    }
                }
                assertThat(on.cache.bytes()).isLessThanOrEqualTo(200_000);
            }
            assertThat(on.reads).isZero();

            // Too large for a copy, so the last one must go.
            for (int key = 0; key < 4_000; key++) {
                on.select(key % 2_000);
                if (key < 2_000) {
                    on.value.update(new long[20]);
                }
                assertThat(on.value.value()).hasSize(20);
            }
        }
    }

    /** Such a map is written past the cache. */
    @Test
    void newNamesInAMapThatIsTooLargeAreFound() throws Exception {
        try (Subject on = trusting(new Subject(backend(true), 20_000, null))) {
            fill(on, 0, 0);
            on.map.put("large", new long[1_000]);
            assertThat(on.map.keys()).hasSize(1);
            for (int i = 0; i < 20; i++) {
                on.map.put("n" + i, new long[] {i});
            }
            for (int key = 1; key < 200; key++) {
                fill(on, key, 1);
            }
            on.select(0);
            for (int i = 0; i < 20; i++) {
                assertThat(on.map.get("n" + i)).containsExactly(i);
            }
        }
    }
}
