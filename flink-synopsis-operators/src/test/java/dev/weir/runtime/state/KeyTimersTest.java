package dev.weir.runtime.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The oracle is a set of timers. */
class KeyTimersTest {
    private final Random random = new Random(1);
    private final Set<Due> expected = new HashSet<>();
    private final Set<Due> setTwice = new HashSet<>();
    private final List<Due> fired = new ArrayList<>();

    private boolean isBinary;

    private record Due(int key, long time) {}

    @ParameterizedTest
    @CsvSource({"0, false", "1000, false", "1000, true", "1000000, false", "1000000, true"})
    void eachFiresOnceAndInOrderWhereverItWaits(long memory, boolean asBytes) throws Exception {
        isBinary = asBytes;
        Host host = new Host(memory);
        var harness = start(host, null);
        int all = 0;
        for (long now = 0; now < 1_000; now++) {
            for (int i = 0; i < 8; i++) {
                change(host, new Due(random.nextInt(4), now + random.nextInt(12)));
            }
            if (random.nextInt(10) == 0) {
                host.timers.flush();
            }
            if (now % 200 == 199) {
                host.timers.flush();
                OperatorSubtaskState saved = harness.snapshot(now, now);
                harness.close();
                host = new Host(memory);
                harness = start(host, saved);
            }
            if (random.nextInt(3) == 0) {
                all += requireFiring(host, now);
            }
        }
        requireFiring(host, Long.MAX_VALUE);

        assertThat(all).isGreaterThan(1_000);
        assertThat(harness.numEventTimeTimers()).isZero();
        harness.close();
    }

    private void change(Host host, Due due) {
        host.setCurrentKey(due.key);
        if (random.nextInt(3) == 0 && !setTwice.contains(due)) {
            host.timers.delete(due.time);
            expected.remove(due);
        } else {
            host.timers.set(due.time);
            if (!expected.add(due)) {
                setTwice.add(due);
            }
        }
    }

    private int requireFiring(Host host, long now) throws Exception {
        fired.clear();
        boolean isDone = false;
        while (!isDone) {
            isDone = host.timers.fireUpTo(now, random::nextBoolean);
        }
        assertThat(fired)
                .isSortedAccordingTo(Comparator.comparingLong(Due::time))
                .containsExactlyInAnyOrderElementsOf(
                        expected.stream().filter(due -> due.time <= now).toList());
        fired.forEach(expected::remove);
        return fired.size();
    }

    private static KeyedOneInputStreamOperatorTestHarness<Integer, Integer, Integer> start(
            Host host, OperatorSubtaskState saved) throws Exception {
        var harness = new KeyedOneInputStreamOperatorTestHarness<>(host, key -> key, Types.INT);
        harness.setup();
        if (saved != null) {
            harness.initializeState(saved);
        }
        harness.open();
        return harness;
    }

    @SuppressWarnings("serial") // The harness does not serialize it.
    private final class Host extends AbstractStreamOperator<Integer>
            implements OneInputStreamOperator<Integer, Integer> {
        private final long memory;
        private KeyTimers<Integer> timers;

        Host(long memory) {
            this.memory = memory;
        }

        @Override
        public void open() {
            timers =
                    new KeyTimers<>(
                            this,
                            "timers",
                            time -> fired.add(new Due((Integer) getCurrentKey(), time)),
                            new CurrentKey<>(getKeyedStateBackend(), isBinary),
                            memory);
        }

        @Override
        public void processElement(StreamRecord<Integer> element) {}
    }
}
