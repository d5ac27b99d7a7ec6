package dev.weir.runtime.fold;

import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.flink.AggregateParts;
import dev.weir.runtime.flink.SqlInternals;
import dev.weir.runtime.flink.TopNParts;
import dev.weir.runtime.wrapper.Wrapped;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.api.operators.sorted.state.BatchExecutionKeyedStateBackend;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.aggregate.GroupAggFunction;
import org.apache.flink.table.runtime.operators.bundle.trigger.BundleTriggerCallback;
import org.apache.flink.table.runtime.operators.rank.AppendOnlyTopNFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides which rows of an operator go into a {@link Batch}: those that come fast, and only while
 * enough of them merge. All others reach the operator at once.
 *
 * <p>The caller ends a batch when it is full, an interval after its first row, and before it passes
 * on a barrier or a watermark or evicts a key.
 */
public final class Folding implements BundleTriggerCallback {
    /** The global job parameter with which a test has every row folded, however few there are. */
    public static final String ALWAYS = "weir.fold-always";

    /** An operator that gets fewer in an interval has time for each of them. */
    static final int BUSY_ROWS = 1_000;

    private static final int MOST_ROWS = 65_536;
    private static final long MOST_BYTES = 8 << 20;

    /** Few enough for Flink's overdraft buffers, so that no backpressure holds a barrier up. */
    private static final int MOST_ENTRIES_UNALIGNED = 512;

    /** After a batch in which too few rows have merged, so many times its rows pass. */
    private static final int PAUSE = 32;

    private final Batch batch;
    private final Keys keys;
    private final LongSupplier clock;
    private final long intervalMillis;
    private final int mostEntries;

    private boolean takesAll;
    private int rowsSinceReading;
    private long lastReading;
    private boolean isBusy;
    private int rows;
    private long rowsToPass;

    /** Makes a key the operator's current one. */
    public interface Keys {
        void select(RowData key) throws Exception;
    }

    Folding(Batch batch, Keys keys, LongSupplier clock, Duration interval, boolean isUnaligned) {
        this.batch = batch;
        this.keys = keys;
        this.clock = clock;
        intervalMillis = interval.toMillis();
        mostEntries = isUnaligned ? MOST_ENTRIES_UNALIGNED : MOST_ROWS;
        lastReading = clock.getAsLong();
    }

    /** Takes an operator that is open. Null if its changes cannot be folded. */
    public static @Nullable Folding of(
            AbstractStreamOperator<RowData> host,
            Wrapped wrapped,
            Duration interval,
            @Nullable KeyCache cache,
            boolean feedsJoin,
            Consumer<StreamRecord<RowData>> output) {
        // Batch execution forgets the state of a key once another is selected.
        if (interval.toMillis() == 0
                || host.getKeyedStateBackend() instanceof BatchExecutionKeyedStateBackend) {
            return null;
        }
        Object logic =
                wrapped.operator() instanceof KeyedProcessOperator<?, ?, ?> keyed
                        ? keyed.getUserFunction()
                        : wrapped.operator();
        if (SqlInternals.expiresState(logic)) {
            return null;
        }
        Batch batch = null;
        if (logic instanceof GroupAggFunction groups) {
            batch = new GroupBatch(AggregateParts.of(groups), cache, output);
        } else if (logic instanceof AppendOnlyTopNFunction topN) {
            batch =
                    TopNParts.of(topN)
                            .map(parts -> new TopNBatch(parts, wrapped, cache != null, output))
                            .orElse(null);
        } else if (cache != null) {
            batch = new ChangelogBatches(host, wrapped, cache).create(feedsJoin);
        }
        if (batch == null) {
            return null;
        }
        Folding folding =
                new Folding(
                        batch,
                        cache == null ? host::setCurrentKey : cache::select,
                        host.getProcessingTimeService()::getCurrentProcessingTime,
                        interval,
                        CheckpointingOptions.isUnalignedCheckpointEnabled(
                                host.getContainingTask().getJobConfiguration()));
        folding.takesAll = host.getRuntimeContext().getGlobalJobParameters().containsKey(ALWAYS);
        return folding;
    }

    /** Offers a row of the current key. If it is not taken, the batch is empty. */
    public boolean takes(int input, RowData key, RowData row) throws Exception {
        if (++rowsSinceReading == BUSY_ROWS) {
            long now = clock.getAsLong();
            isBusy = now - lastReading <= intervalMillis;
            lastReading = now;
            rowsSinceReading = 0;
        }
        if (rows == 0 && !startsWith(row)) {
            return false;
        }
        rows++;
        batch.add(input, key, row);
        return true;
    }

    private boolean startsWith(RowData row) {
        return (takesAll || --rowsToPass < 0)
                && batch.canStartWith(row)
                && (takesAll || isStillBusy());
    }

    /** The first row after a burst does not wait. */
    private boolean isStillBusy() {
        isBusy = isBusy && clock.getAsLong() - lastReading <= intervalMillis;
        return isBusy;
    }

    public void beforeSnapshot() {
        batch.beforeSnapshot();
    }

    public boolean isFull() {
        return rows >= MOST_ROWS || batch.size() >= mostEntries || batch.bytes() >= MOST_BYTES;
    }

    @Override
    public void finishBundle() throws Exception {
        if (rows > 0) {
            rowsToPass = batch.hasPaid(rows) ? 0 : (long) PAUSE * rows;
            rows = 0;
            batch.drain(keys);
        }
    }
}
