package dev.weir.core.synopsis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.value.RandomTuples;
import dev.weir.core.value.Tuple;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class KeyTableTest {
    @Test
    void numbersKeysAsAMapWouldAcrossGrowthAndClearing() {
        for (int seed = 0; seed < 30; seed++) {
            Random random = new Random(seed);
            int width = seed % 4;
            KeyTable table = new KeyTable(width);
            Map<Tuple, Integer> expected = new HashMap<>();
            for (int step = 0; step < 3_000; step++) {
                Tuple row = RandomTuples.of(random, width + 1);
                int number = expected.computeIfAbsent(row.resized(width), key -> expected.size());
                assertThat(table.numberOf(row)).isEqualTo(number);
                if (random.nextInt(700) == 0) {
                    table.clear();
                    expected.clear();
                }
            }
            assertThat(table.size()).isEqualTo(expected.size());
        }
    }
}
