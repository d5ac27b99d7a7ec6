package dev.weir.core.standing;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;

/** Reads and writes timestamps as SQL does. */
public final class Times {
    private static final DateTimeFormatter WRITTEN =
            new DateTimeFormatterBuilder()
                    .appendPattern("uuuu-MM-dd HH:mm:ss")
                    .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
                    .toFormatter(Locale.ROOT);

    private static final DateTimeFormatter READ =
            new DateTimeFormatterBuilder()
                    .parseCaseInsensitive()
                    .appendValue(ChronoField.YEAR, 4)
                    .appendPattern("-M-d[['T'][ ]")
                    .append(DateTimeFormatter.ISO_LOCAL_TIME)
                    .appendPattern("[ ][XXX][X]]")
                    .toFormatter(Locale.ROOT)
                    .withResolverStyle(ResolverStyle.STRICT);

    private Times() {}

    /**
     * Reads a date, which may have a time of day, which may have an offset.
     *
     * @param zone counts if the text has no offset
     */
    public static Instant parse(String text, ZoneId zone) {
        try {
            TemporalAccessor fields = READ.parse(text.strip());
            return LocalDate.from(fields)
                    .atTime(
                            Objects.requireNonNullElse(
                                    fields.query(TemporalQueries.localTime()), LocalTime.MIN))
                    .atZone(Objects.requireNonNullElse(fields.query(TemporalQueries.zone()), zone))
                    .toInstant();
        } catch (DateTimeException e) {
            throw new Refusal(
                    "%s is not a time such as '2013-01-10 00:00:00'.", Refusal.quote(text));
        }
    }

    /** Writes a cell that counts ten to the minus {@code scale} milliseconds. */
    public static String print(BigInteger cell, int scale, ZoneId zone) {
        BigDecimal seconds = new BigDecimal(cell, scale + 3);
        BigDecimal whole = seconds.setScale(0, RoundingMode.FLOOR);
        try {
            long nanos = seconds.subtract(whole).movePointRight(9).longValue();
            return WRITTEN.format(
                    Instant.ofEpochSecond(whole.longValueExact(), nanos).atZone(zone));
        } catch (DateTimeException | ArithmeticException e) {
            throw new Refusal("The answer holds a timestamp that is out of range.");
        }
    }
}
