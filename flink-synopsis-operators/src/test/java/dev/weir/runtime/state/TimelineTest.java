package dev.weir.runtime.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimelineTest {
    @ParameterizedTest
    @CsvSource({"0, 1", "0, 30", "-5000, 2000", "9223372036854760000, 5"})
    void equalsASortedMap(long origin, int disorder) {
        Random random = new Random(disorder);
        Timeline<String> timeline = new Timeline<>();
        NavigableMap<Long, String> sorted = new TreeMap<>();
        for (int step = 0; step < 10_000; step++) {
            long time = origin + step - random.nextInt(disorder);
            assertThat(timeline.get(time)).isEqualTo(sorted.get(time));
            if (sorted.putIfAbsent(time, "at " + step) == null) {
                timeline.add(time, "at " + step);
            }
            int leaving = random.nextInt(100) == 0 ? random.nextInt(300) : 0;
            for (; leaving > 0 && !sorted.isEmpty(); leaving--) {
                assertThat(timeline.first()).isEqualTo(sorted.pollFirstEntry().getValue());
                timeline.removeFirst();
            }
            assertThat(timeline.first() == null).isEqualTo(sorted.isEmpty());
        }
    }
}
