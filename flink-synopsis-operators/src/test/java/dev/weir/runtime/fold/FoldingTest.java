package dev.weir.runtime.fold;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Test;

/** Which rows wait. */
class FoldingTest {
    private final KeySet batch = new KeySet();
    private Folding folding = folding(false);
    private long now;
    private int largestBatch;

    private static final class KeySet implements Batch {
        private final Set<RowData> keys = new HashSet<>();
        private long bytesPerKey;

        @Override
        public void add(int input, RowData key, RowData row) {
            keys.add(key);
        }

        @Override
        public int size() {
            return keys.size();
        }

        @Override
        public long bytes() {
            return bytesPerKey * size();
        }

        @Override
        public void drain(Folding.Keys selection) {
            keys.clear();
        }
    }

    private Folding folding(boolean isUnaligned) {
        return new Folding(batch, key -> {}, () -> now, Duration.ofMillis(100), isUnaligned);
    }

    /** Returns how many were taken. */
    private int offer(int rows, int rowsPerMilli, IntUnaryOperator keys) throws Exception {
        int taken = 0;
        for (int i = 1; i <= rows; i++) {
            RowData key = GenericRowData.of(keys.applyAsInt(i));
            if (folding.takes(0, key, key)) {
                taken++;
            } else {
                assertThat(batch.size()).as("rows that this one overtakes").isZero();
            }
            largestBatch = Math.max(largestBatch, batch.size());
            boolean ticks = i % rowsPerMilli == 0;
            if ((ticks && ++now % 100 == 0) || folding.isFull()) {
                folding.finishBundle();
            }
        }
        return taken;
    }

    @Test
    void noRowWaitsBelowAThousandInAnInterval() throws Exception {
        assertThat(offer(9_000, 9, i -> 0)).isZero();
    }

    @Test
    void rowsWaitDuringABurstAndNotAfterIt() throws Exception {
        assertThat(offer(5_000, 50, i -> 0)).isEqualTo(5_000 - Folding.BUSY_ROWS + 1);
        now += 101;
        assertThat(offer(2_000, 1, i -> 0)).isZero();
    }

    @Test
    void fewRowsWaitWhileNoneMergeAndMostOnceTheyDo() throws Exception {
        assertThat(offer(70_000, 20, i -> i)).isBetween(1, 70_000 / 16);
        offer(70_000, 20, i -> i % 7);
        assertThat(offer(5_000, 20, i -> i % 7)).isEqualTo(5_000);
    }

    @Test
    void aBatchIsLimitedInBytes() throws Exception {
        batch.bytesPerKey = 1 << 20;
        offer(3_000, 50, i -> i / 10);
        assertThat(largestBatch).isEqualTo(8);
    }

    @Test
    void aBatchIsSmallUnderUnalignedCheckpoints() throws Exception {
        folding = folding(true);
        offer(5_000, 1_000, i -> i / 3);
        assertThat(largestBatch).isEqualTo(512);
    }
}
