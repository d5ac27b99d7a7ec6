package dev.weir.cli.demo;

import dev.weir.cli.trial.Tally;

/**
 * One run of a query with its streams replayed in step.
 *
 * @param peakRows the most rows that the query held after any step
 */
record SteppedRun(long peakRows, Tally answer) {

    /** The rows in a step, over all streams. No stream gets further ahead than this. */
    static final int STEP_ROWS = 250;
}
