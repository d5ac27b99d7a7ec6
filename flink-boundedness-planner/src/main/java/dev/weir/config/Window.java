package dev.weir.config;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.util.TimeUtils;

/**
 * A fallback window.
 *
 * @param rows if positive, the window is this many rows, and otherwise the span
 */
public record Window(Duration span, long rows) {
    private static final Pattern ROWS = Pattern.compile("(\\S+?)\\s*rows?");
    private static final String EXPECTED =
            "a duration such as '6 h', or a number of rows such as '1000 rows'";

    static Window parse(String key, String value) {
        Matcher count = ROWS.matcher(value.toLowerCase(Locale.ROOT));
        if (count.matches()) {
            return new Window(Duration.ZERO, Settings.positive(key, count.group(1)));
        }
        // Flink would read a bare number as milliseconds, but it could as well mean rows.
        if (value.matches("\\d+")) {
            throw Settings.badValue(key, value, EXPECTED);
        }
        return new Window(duration(key, value, EXPECTED), 0);
    }

    static Duration duration(String key, String value, String expected) {
        try {
            return Duration.ofMillis(TimeUtils.parseDuration(value).toMillis());
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw Settings.badValue(key, value, expected);
        }
    }

    public boolean countsRows() {
        return rows > 0;
    }

    @Override
    public String toString() {
        return countsRows() ? rows + " rows" : TimeUtils.formatWithHighestUnit(span);
    }
}
