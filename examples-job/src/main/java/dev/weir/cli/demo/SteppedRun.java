package dev.weir.cli.demo;

import java.util.Map;
import org.apache.flink.types.Row;

/**
 * One run of a query with its streams replayed in step.
 *
 * @param peakRows the most rows that the query held after any step
 * @param answer how often each row is in the final result
 */
record SteppedRun(long peakRows, Map<Row, Long> answer) {

    /** The rows in a step, over all streams. No stream gets further ahead than this. */
    static final int STEP_ROWS = 250;
}
