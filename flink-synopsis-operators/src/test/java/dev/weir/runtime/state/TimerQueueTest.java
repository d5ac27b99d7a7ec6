package dev.weir.runtime.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.streaming.api.operators.sorted.state.BatchExecutionKeyedStateBackend;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The oracle is a sorted set. The keys are of every length around that of a short one. */
class TimerQueueTest {
    private final KeyedStateBackend<String> backend =
            new BatchExecutionKeyedStateBackend<>(
                    StringSerializer.INSTANCE, new KeyGroupRange(0, 0), new ExecutionConfig());
    private final TreeSet<Due> expected =
            new TreeSet<>(Comparator.comparingLong(Due::time).thenComparing(Due::key));
    private TimerQueue<String> queue;

    private record Due(String key, long time) {}

    @ParameterizedTest
    @CsvSource({"true, 3", "true, 5000", "false, 100"})
    void givesEachTimerOnceAndInOrder(boolean asBytes, int times) {
        Random random = new Random(times);
        queue = new TimerQueue<>(new CurrentKey<>(backend, asBytes));
        for (int step = 0; step < 12_000; step++) {
            // Zeros at the end must not be taken for the padding.
            String key = random.nextInt(20) + "\0".repeat(random.nextInt(45));
            Due due = new Due(key, step / 50 - 100 + random.nextInt(times));
            boolean isGrowing = step / 3_000 % 2 == 0;
            int choice = random.nextInt(10) + (isGrowing ? 0 : 4);
            if (choice < 7 || expected.isEmpty()) {
                backend.setCurrentKey(key);
                assertThat(queue.add(due.time) != KeyIndex.NONE).isEqualTo(expected.add(due));
            } else if (choice == 7) {
                remove(queue.first(), expected.first().time);
            } else {
                Due set = expected.ceiling(due) == null ? expected.last() : expected.ceiling(due);
                backend.setCurrentKey(set.key);
                remove(queue.index().find(set.time), set.time);
            }
        }
        List<Due> left = new ArrayList<>();
        queue.forEach(timer -> left.add(dueOf(timer)));
        assertThat(left).containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void timersThatAreSetAndRemovedBehindAnEarlierOneTakeNoMemory() {
        queue = new TimerQueue<>(new CurrentKey<>(backend, true));
        backend.setCurrentKey("key");
        queue.add(0);
        for (long time = 1; time < 5_000; time++) {
            queue.remove(queue.add(time));
            queue = queue.compacted();
        }
        assertThat(queue.index().capacity()).isLessThanOrEqualTo(128);
        assertThat(dueOf(queue.first())).isEqualTo(new Due("key", 0));
    }

    private void remove(int timer, long time) {
        assertThat(dueOf(timer).time).isEqualTo(time);
        assertThat(expected.remove(dueOf(timer))).isTrue();
        queue.remove(timer);
        queue = queue.compacted();
        assertThat(queue.size()).isEqualTo(expected.size());
    }

    private Due dueOf(int timer) {
        return new Due(queue.index().keyOf(timer), queue.index().numberOf(timer));
    }
}
