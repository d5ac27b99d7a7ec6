package dev.weir.api;

import static org.apache.flink.util.Preconditions.checkArgument;

import java.time.Duration;

/** Reads the spans of time that the API is given. */
final class Spans {
    /** A million years. Sums of such spans stay far from the ends of a long. */
    private static final Duration LONGEST = Duration.ofDays(365_000_000);

    private Spans() {}

    static long millisOf(Duration span) {
        checkArgument(
                span.abs().compareTo(LONGEST) <= 0, "%s is longer than a million years.", span);
        checkArgument(
                span.toNanosPart() % 1_000_000 == 0,
                "%s is not a whole number of milliseconds.",
                span);
        return span.toMillis();
    }
}
