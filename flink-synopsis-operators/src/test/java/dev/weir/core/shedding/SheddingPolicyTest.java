package dev.weir.core.shedding;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.sliding.Arrival;
import dev.weir.core.value.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SheddingPolicyTest {

    @ParameterizedTest
    @EnumSource
    void keepsTheCapAndShedsOnlyHeldRows(SheddingPolicy policy) {
        for (int cap : new int[] {1, 2, 50}) {
            for (int keys : new int[] {1, 20, 1_000_000}) {
                Random random = new Random(cap + keys);
                Store store = new Store(policy, cap);
                for (int i = 0; i < 2_000; i++) {
                    int before = store.held.size();
                    store.arrive(random.nextInt(2), random.nextInt(keys));
                    assertThat(store.held.size()).isLessThanOrEqualTo(cap);
                    if (policy != SheddingPolicy.SAMPLE) {
                        assertThat(store.held.size()).isEqualTo(Math.min(cap, before + 1));
                    }
                    if (!store.held.isEmpty() && random.nextInt(4) == 0) {
                        store.victims.remove(store.held.remove(random.nextInt(store.held.size())));
                    }
                }
            }
        }
    }

    @Test
    void oldestKeepsTheNewestRows() {
        Store store = new Store(SheddingPolicy.OLDEST, 3);
        IntStream.range(0, 10).forEach(i -> store.arrive(i % 2, i));

        assertThat(store.held).extracting(row -> row.sequence).containsExactly(7L, 8L, 9L);
    }

    @Test
    void sampleKeepsWholeKeysAtTheRateThatItReports() {
        Store store = new Store(SheddingPolicy.SAMPLE, 1_000);
        for (int round = 0; round < 4; round++) {
            for (int key = 0; key < 1_000; key++) {
                store.arrive(round % 2, key);
            }
        }

        long keys = store.held.stream().map(row -> row.key).distinct().count();
        assertThat(keys).isEqualTo(250);
        assertThat(store.held).hasSize(4 * 250);
        assertThat(((KeySample) store.victims).rate()).isBetween(0.2, 0.3);
    }

    @ParameterizedTest
    @EnumSource(names = {"FREQUENCY", "LIFETIME"})
    void followsTheKeyThatIsFrequentOnTheOtherSide(SheddingPolicy policy) {
        Store store = new Store(policy, 20);
        Random random = new Random(1);
        for (int hot = 0; hot < 3; hot++) {
            for (int i = 0; i < 3_000; i++) {
                store.arrive(0, random.nextInt(10));
                store.arrive(1, random.nextInt(5) == 0 ? hot : 10 + random.nextInt(1_000));
            }
            long key = hashOf(hot);
            assertThat(store.held.stream().filter(row -> row.key == key).count()).isGreaterThan(15);
        }
    }

    /** In so large a pool candidates are drawn ahead, and some leave before their turn. */
    @Test
    void frequencyShedsHeldRowsWithoutPartnersFromALargePool() {
        int cap = 20_000;
        Victims victims = SheddingPolicy.FREQUENCY.create(cap);
        Random random = new Random(1);
        List<HeldRow> lonely = new ArrayList<>();
        Set<HeldRow> held = new HashSet<>();
        long hot = hashOf(0);
        int wasted = 0;
        for (int step = 0; step < cap / 4; step++) {
            while (held.size() < cap) {
                long key = random.nextLong();
                victims.arrived(0, key);
                HeldRow row = new HeldRow(0, key, lonely.size(), Long.MAX_VALUE, 1, false);
                lonely.add(row);
                held.add(row);
                victims.add(row);
            }
            // The arrival is worth keeping, so the victim must be searched for.
            victims.arrived(0, hot);
            HeldRow wanted = new HeldRow(0, hot, -1 - step, Long.MAX_VALUE, 1, false);
            held.add(wanted);
            victims.add(wanted);
            victims.arrived(1, hot);
            victims.matched(wanted, 1 + step);

            HeldRow victim = victims.next(true, side -> 0);
            assertThat(held.remove(victim)).isTrue();
            victims.remove(victim);
            wasted += victim.key == hot ? 1 : 0;
            for (int i = 0; i < 16; i++) {
                HeldRow expired = lonely.get(random.nextInt(lonely.size()));
                if (held.remove(expired)) {
                    victims.remove(expired);
                }
            }
        }
        // Random victims would be one in eight.
        assertThat(wasted).isLessThan(cap / 4 / 100);
    }

    private static long hashOf(int key) {
        return Arrival.hashOf(Value.of("key " + key));
    }

    /** Drives a policy as the join does. */
    private static final class Store {
        final Victims victims;
        final List<HeldRow> held = new ArrayList<>();
        private final int cap;
        private long sequence;

        Store(SheddingPolicy policy, int cap) {
            this.victims = policy.create(cap);
            this.cap = cap;
        }

        void arrive(int side, int key) {
            long hash = hashOf(key);
            victims.arrived(side, hash);
            List<HeldRow> partners =
                    held.stream().filter(row -> row.side != side && row.key == hash).toList();
            partners.forEach(partner -> victims.matched(partner, 1));
            HeldRow row =
                    new HeldRow(side, hash, sequence++, Long.MAX_VALUE, 1, !partners.isEmpty());
            held.add(row);
            victims.add(row);
            for (HeldRow victim = next(); victim != null; victim = next()) {
                assertThat(held.remove(victim)).isTrue();
                victims.remove(victim);
            }
        }

        private HeldRow next() {
            return victims.next(held.size() > cap, side -> sequence);
        }
    }
}
