package dev.weir.random;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;

/**
 * The time type of a job's tables, and expressions over it in both {@link Dialects}. DuckDB holds
 * every time in UTC, and gets a zone as arithmetic.
 *
 * @param isZoned whether the type is TIMESTAMP_LTZ
 * @param start half a day before Europe's clocks change
 */
record Times(boolean isZoned, ZoneId zone, Instant start) {

    static Times of(Dice dice) {
        return new Times(
                dice.oneIn(3),
                ZoneId.of(dice.pick("UTC", "Europe/Berlin", "Europe/Berlin", "Asia/Kolkata")),
                Instant.parse(dice.pick("2024-03-30T13:00:00Z", "2024-10-26T13:00:00Z")));
    }

    String type() {
        return isZoned ? "TIMESTAMP_LTZ(3)" : "TIMESTAMP(3)";
    }

    Object forFlink(Instant time) {
        return isZoned ? time : inUtc(time);
    }

    static LocalDateTime inUtc(Instant time) {
        return LocalDateTime.ofInstant(time, ZoneOffset.UTC);
    }

    /** The time plus some quarters of an hour. From two hours on, it is rounded to hours. */
    static String plus(String time, int quarters) {
        int size = Math.abs(quarters);
        String interval = size < 7 ? "'" + size * 15 + "' MINUTE" : "'" + size / 4 + "' HOUR";
        return quarters == 0
                ? time
                : time + (quarters < 0 ? " - " : " + ") + "INTERVAL " + interval;
    }

    /** An expression with {@code @} for a time, which is equal for the times of an hour or more. */
    String bucket(Dice dice) {
        String local = local("@");
        String shifted = plus("@", dice.between(-20, 20));
        return switch (dice.between(0, 10)) {
            case 0, 1 -> Dialects.of("CAST(@ AS DATE)", "CAST(" + local + " AS DATE)");
            case 2, 3 -> floor("@", "HOUR");
            case 4 -> floor("@", isZoned ? "DAY" : dice.pick("DAY", "MONTH"));
            case 5 ->
                    Dialects.of(
                            "CEIL(@ TO HOUR)",
                            "(date_trunc('hour', %s + INTERVAL '3599999' MILLISECOND) - %s)"
                                    .formatted(local, offset("@")));
            case 6 ->
                    Dialects.of(
                            dice.pick(
                                    "DATE_FORMAT(@, 'yyyy-MM-dd HH')",
                                    "SUBSTRING(CAST(@ AS STRING), 1, 13)"),
                            "strftime(" + local + ", '%Y-%m-%d %H')");
            case 7 ->
                    Dialects.of(
                            "CAST(" + shifted + " AS DATE)",
                            "CAST(" + local(shifted) + " AS DATE)");
            case 8 -> floor(shifted, "HOUR");
            // These two recur, and so must bound nothing.
            case 9 -> Dialects.of("DATE_FORMAT(@, 'HH')", "strftime(" + local + ", '%H')");
            default -> Dialects.of("EXTRACT(HOUR FROM @)", "hour(" + local + ")");
        };
    }

    /**
     * Flink takes off the offset that the time itself has, also where the unit began with another.
     */
    String floor(String time, String unit) {
        return Dialects.of(
                "FLOOR(%s TO %s)".formatted(time, unit),
                "(date_trunc('%s', %s) - %s)".formatted(unit, local(time), offset(time)));
    }

    String wallClock(String time) {
        return Dialects.of("CAST(" + time + " AS TIMESTAMP(3))", local(time));
    }

    private String local(String time) {
        return isZoned ? "(" + time + " + " + offset(time) + ")" : "(" + time + ")";
    }

    private String offset(String time) {
        int seconds = isZoned ? zone.getRules().getOffset(start).getTotalSeconds() : 0;
        ZoneOffsetTransition change = isZoned ? zone.getRules().nextTransition(start) : null;
        return change == null
                ? "to_seconds(" + seconds + ")"
                : "to_seconds(CASE WHEN epoch(%s) < %d THEN %d ELSE %d END)"
                        .formatted(
                                time,
                                change.toEpochSecond(),
                                seconds,
                                change.getOffsetAfter().getTotalSeconds());
    }
}
