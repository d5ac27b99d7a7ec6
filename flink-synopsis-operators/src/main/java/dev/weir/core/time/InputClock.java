package dev.weir.core.time;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Decides which watermarks of one input to trust.
 *
 * <p>One row with a wrong date sends the watermark years ahead, and evicting by it could not be
 * undone. So a <em>leap</em>, past the wall clock or further than its {@link Start} allows, is
 * trusted only when a later watermark confirms it and the rows in between have kept up with it.
 *
 * <p>The greatest watermark is ignored. Flink also sends it when one channel has finished and the
 * others are merely idle.
 */
final class InputClock {
    private static final long NONE = Long.MIN_VALUE;

    /**
     * A watermark that moves by no more than this never leaps. One that moves further is not saved
     * until a later one has confirmed it, even if it is trusted.
     */
    private static final long STEP = Duration.ofMinutes(10).toMillis();

    /** The longest move that is saved at once where no late row fails the job. */
    private static final long LONGEST_SAVED_MOVE = Duration.ofDays(2).toMillis();

    private final LongSupplier wallClock;

    private Start start = Start.TOLERANT;
    private long earliestRow = Long.MAX_VALUE;
    private long trusted = NONE;
    private long assumed = NONE;
    private long confirmed = NONE;

    /** What the next move is measured from. After a restore, that is the saved watermark. */
    private long origin = NONE;

    /** How far event time runs ahead of the wall clock. A TIMESTAMP can be in any time zone. */
    private long lead = Duration.ofHours(15).toMillis();

    private long leap = NONE;

    /** The rows that have kept up with the leap, less those that have not. */
    private long support;

    InputClock(LongSupplier wallClock) {
        this.wallClock = wallClock;
    }

    /** The watermark by which state is evicted. */
    long trusted() {
        return trusted;
    }

    /** The same, or a leap that no row has contradicted for a while. */
    long assumed() {
        return Math.max(trusted, assumed);
    }

    /** The watermark that is safe to save. */
    long confirmed() {
        return confirmed;
    }

    /** The watermark that waits to be confirmed, or the least long. */
    long leap() {
        return leap;
    }

    void resumeFrom(long saved, Start how) {
        start = how;
        if (saved != NONE) {
            moveOriginTo(saved);
        }
    }

    void sawRow(long time) {
        earliestRow = Math.min(earliestRow, time);
        if (leap != NONE) {
            support += time >= leap - STEP ? 1 : -1;
        }
    }

    void sawWatermark(long watermark) {
        if (watermark == Long.MAX_VALUE || watermark <= Math.max(trusted, leap)) {
            return;
        }
        if (leap != NONE && support >= 0) {
            trust(leap);
        }
        support = 0;
        leap = isLeap(watermark) ? watermark : NONE;
        if (leap == NONE) {
            trust(watermark);
        }
    }

    /** Lets results stop waiting for a leap to be confirmed. False if rows have contradicted it. */
    boolean assumeLeap() {
        if (support >= 0) {
            assumed = Math.max(assumed, leap);
        }
        return support >= 0;
    }

    /** Whether a time belongs with an assumed leap, and so is likely to be as wrong. */
    boolean isNearAssumedLeap(long time) {
        return assumed > trusted
                && time > assumed / 2 + (origin == NONE ? wallClock.getAsLong() : origin) / 2;
    }

    private boolean isLeap(long watermark) {
        return movesFurtherThan(watermark, start.longestMove)
                || (origin == NONE && start == Start.RESTARTED)
                || (watermark > wallClock.getAsLong() + lead + STEP
                        && (origin == NONE || movesFurtherThan(watermark, STEP)));
    }

    private void trust(long watermark) {
        long from = origin == NONE ? earliestRow : origin;
        boolean isDoubtful =
                start == Start.TOLERANT
                        ? movesFurtherThan(watermark, LONGEST_SAVED_MOVE)
                        : (double) watermark - from > STEP;
        confirmed = isDoubtful ? trusted : watermark;
        trusted = watermark;
        moveOriginTo(watermark);
    }

    private boolean movesFurtherThan(long watermark, long span) {
        return origin != NONE && (double) watermark - origin > span;
    }

    private void moveOriginTo(long watermark) {
        long now = wallClock.getAsLong();
        origin = watermark;
        lead = watermark > now ? Math.min(watermark - now, Long.MAX_VALUE / 2) : 0;
    }
}
