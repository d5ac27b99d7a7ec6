package dev.weir.runtime.sliding;

import org.apache.flink.api.common.operators.ProcessingTimeService;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.apache.flink.util.function.RunnableWithException;

/**
 * Lets a busy join evict after many rows, and not at each watermark. In a replay one comes every
 * few rows, and each row would leave its key on its own, with a timer and a change of its page.
 *
 * <p>It is only for a join to which it is all the same when a row leaves. No watermark waits.
 */
final class EvictionRounds {
    /** Few enough that they stay in the processor's cache until they leave. */
    static final int ROWS = 4_096;

    /** A join is busy if a round's rows come within this, and no eviction waits longer. */
    static final long MILLIS = 100;

    private final ProcessingTimeService time;
    private final RunnableWithException resume;
    private int rows;
    private long roundStart;
    private boolean defers;
    private boolean isOwed;
    private boolean isDue;
    private boolean timerIsSet;
    private long timersLeft = Long.MAX_VALUE;

    /** Takes the way to have the join catch up with its clock. */
    EvictionRounds(ProcessingTimeService time, RunnableWithException resume) {
        this.time = time;
        this.resume = resume;
        roundStart = time.getCurrentProcessingTime();
    }

    /** Follows each row. */
    void count() throws Exception {
        if (++rows == ROWS) {
            long now = time.getCurrentProcessingTime();
            defers = now - roundStart <= MILLIS;
            roundStart = now;
            rows = 0;
            settle();
        }
    }

    /** Fires the timers that are due, now or in the next round. False if it was stopped. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task fails if the callback throws.
    boolean evictsNowOrLater(DeadlineTimers<?> timers, ShouldStopAdvancingFn stop)
            throws Exception {
        if (!defers || isDue) {
            isOwed = false;
            isDue = !timers.catchUp(() -> --timersLeft <= 0 || stop.test());
            return !isDue;
        }
        isOwed = true;
        if (!timerIsSet) {
            timerIsSet = true;
            time.registerTimer(
                    time.getCurrentProcessingTime() + MILLIS,
                    now -> {
                        timerIsSet = false;
                        defers &= now - roundStart < MILLIS;
                        settle();
                    });
        }
        return true;
    }

    /**
     * Keeps the rows that have waited out of a snapshot. A leap of the watermark can have made all
     * rows due, and an unaligned barrier waits for no more than a usual round.
     */
    void beforeBarrier(boolean isUnaligned) throws Exception {
        timersLeft = isUnaligned ? 2 * ROWS : Long.MAX_VALUE;
        settle();
        timersLeft = Long.MAX_VALUE;
    }

    /** Has the join evict what has waited. */
    private void settle() throws Exception {
        if (isOwed) {
            isDue = true;
            resume.run();
        }
    }
}
