package dev.weir.runtime.standing;

import java.util.function.BooleanSupplier;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;

/** Does an operator's pending work in short slices, between which records and barriers pass. */
final class Slices {
    static final long SLICE_NANOS = 10_000_000;

    /** Once so many records have come while work is pending, each further one pays for a step. */
    private static final int MAX_BACKLOG = 50_000;

    private final ProcessingTimeService timers;
    private final BooleanSupplier step;
    private final long sliceNanos;
    private boolean isScheduled;
    private int backlog;

    /** A step does a little work, and returns false if there was none. */
    Slices(ProcessingTimeService timers, BooleanSupplier step) {
        this(timers, step, SLICE_NANOS);
    }

    Slices(ProcessingTimeService timers, BooleanSupplier step, long sliceNanos) {
        this.timers = timers;
        this.step = step;
        this.sliceNanos = sliceNanos;
    }

    /** To be called after each input. */
    void poke() {
        if (!isScheduled) {
            work();
        } else if (++backlog > MAX_BACKLOG && !step.getAsBoolean()) {
            backlog = 0;
        }
    }

    /** Slows the input down while too much waits, by up to a slice. */
    void workWhile(BooleanSupplier isBehind) {
        if (isBehind.getAsBoolean()) {
            runSlice(() -> step.getAsBoolean() && isBehind.getAsBoolean());
        }
    }

    /** Does all the work that can be done. */
    void drain() {
        while (step.getAsBoolean()) {
            backlog = 0;
        }
    }

    private void work() {
        if (runSlice(step)) {
            schedule();
        } else {
            backlog = 0;
        }
    }

    private boolean runSlice(BooleanSupplier steps) {
        boolean hasMore = steps.getAsBoolean();
        if (hasMore) {
            long start = System.nanoTime();
            while (hasMore && System.nanoTime() - start < sliceNanos) {
                hasMore = steps.getAsBoolean();
            }
        }
        return hasMore;
    }

    /** Starts the work a moment later. */
    @SuppressWarnings("FutureReturnValueIgnored") // Flink fails the task if a timer throws.
    void schedule() {
        if (!isScheduled) {
            isScheduled = true;
            timers.registerTimer(
                    timers.getCurrentProcessingTime() + 1,
                    time -> {
                        isScheduled = false;
                        work();
                    });
        }
    }
}
