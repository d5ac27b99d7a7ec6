package dev.weir.core.closing;

import java.io.Serializable;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;

/**
 * Gives, from the key of a group, the latest time that a row of the group can have.
 *
 * @param parts one field that holds a time or a number, or else the year, month, day, hour, minute
 *     and second as far as they are known
 */
public record Horizon(List<Part> parts, boolean isCalendar, List<Step> steps)
        implements Serializable {
    /** A whole field or, unless {@code to} is zero, these digits of a text. */
    public record Part(int field, int from, int to) implements Serializable {
        /** Savepoints hold this text. */
        @Override
        public String toString() {
            return field + ":" + from + "-" + to;
        }
    }

    /** Takes a number for each part. */
    public long of(long[] numbers, ZoneId zone) {
        long value = numbers[0];
        if (isCalendar) {
            int[] time = {0, 1, 1, 0, 0, 0};
            for (int part = 0; part < numbers.length; part++) {
                time[part] = (int) numbers[part];
            }
            // Before 1970, Flink's HOUR, MINUTE and SECOND are negative.
            value =
                    LocalDate.of(time[0], time[1], time[2]).toEpochDay() * Step.DAY
                            + ((time[3] * 60L + time[4]) * 60 + time[5]) * 1_000;
        }
        for (Step step : steps) {
            value = step.apply(value, zone);
        }
        return value;
    }

    /** Savepoints hold this text. */
    @Override
    public String toString() {
        return parts + " " + steps;
    }
}
