package dev.weir.cli.demo;

import java.time.Duration;
import java.util.Map;
import org.apache.flink.types.Row;

/**
 * One run of one query.
 *
 * @param halfBytes the size of a checkpoint after half of the input
 * @param allBytes the size of a checkpoint after all of it
 * @param time from the first row to the end of the second checkpoint
 * @param answer how often each row is in the final result
 */
record Measurement(
        int inputRows, long halfBytes, long allBytes, Duration time, Map<Row, Long> answer) {

    long resultRows() {
        return answer.values().stream().mapToLong(Long::longValue).sum();
    }
}
