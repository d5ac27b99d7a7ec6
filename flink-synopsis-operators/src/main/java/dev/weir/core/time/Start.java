package dev.weir.core.time;

import java.time.Duration;

/**
 * How a run began, for an operator that a late row fails. A watermark from a wrong date may be what
 * ended the last run, and the replay brings it again. Trusting it again would fail every restart.
 */
public enum Start {
    /** In any way, where no late row fails the job. */
    TOLERANT(Duration.ofDays(730)),

    FRESH(Duration.ofDays(730)),

    /** From a snapshot that a user has named. */
    RESTORED(Duration.ofDays(2)),

    /** By Flink, after a failure. */
    RESTARTED(Duration.ofMinutes(10));

    /** A watermark that moves further is a leap, even in a replay of history. */
    final long longestMove;

    Start(Duration longestMove) {
        this.longestMove = longestMove.toMillis();
    }
}
