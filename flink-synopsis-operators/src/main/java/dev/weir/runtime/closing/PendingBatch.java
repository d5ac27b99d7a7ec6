package dev.weir.runtime.closing;

import dev.weir.runtime.OperatorClock;
import dev.weir.runtime.cache.KeyCache;
import java.time.Duration;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.table.runtime.operators.bundle.trigger.BundleTriggerCallback;
import org.jspecify.annotations.Nullable;

/**
 * Ends the batches in which mini-batch or folding holds the rows of a closing operator.
 *
 * <p>A watermark waits for the batch before it, and does not end it. Otherwise a replay, in which
 * event time races, would have no batches.
 */
final class PendingBatch {
    /** Null if each row reaches the operator at once. */
    private final @Nullable BundleTriggerCallback batches;

    private final Duration latency;
    private final KeyCache cache;
    private final ProcessingTimeService wallClock;
    private final OperatorClock clock;

    private boolean holdsRows;
    private boolean isDraining;
    private boolean watermarkWaits;
    private boolean timerIsSet;

    PendingBatch(
            @Nullable BundleTriggerCallback batches,
            Duration latency,
            KeyCache cache,
            ProcessingTimeService wallClock,
            OperatorClock clock) {
        this.batches = batches;
        this.latency = latency;
        this.cache = cache;
        this.wallClock = wallClock;
        this.clock = clock;
    }

    /** Notes a row that goes into the batch, if there are batches. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task fails if the callback throws.
    void noteRow() {
        holdsRows = batches != null;
        if (holdsRows && !timerIsSet) {
            timerIsSet = true;
            wallClock.registerTimer(
                    wallClock.getCurrentProcessingTime() + latency.toMillis(),
                    time -> {
                        timerIsSet = false;
                        end();
                    });
        }
    }

    /** A mini-batch operator also ends batches by itself, and emits only while it ends one. */
    void noteResult() {
        holdsRows = false;
    }

    /** Whether a new watermark has to wait. The clock then advances again after the batch. */
    boolean holdsWatermarkBack() {
        watermarkWaits = holdsRows;
        return watermarkWaits;
    }

    /** Lets a waiting watermark pass if the operator has ended the batch by itself. */
    void releaseWatermark() throws Exception {
        if (watermarkWaits && !holdsRows) {
            clock.advance();
        }
    }

    void end() throws Exception {
        drain();
        releaseWatermark();
    }

    /** Has the operator process the rows, but evicts no key. */
    void drain() throws Exception {
        if (batches != null) {
            isDraining = true;
            batches.finishBundle();
            isDraining = false;
            cache.trim();
            holdsRows = false;
        }
    }

    boolean isDraining() {
        return isDraining;
    }
}
