package dev.weir.config;

import dev.weir.core.value.OrderedDouble;
import dev.weir.core.value.Value;
import dev.weir.runtime.table.FieldCodec;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.LogicalType;

/** Reads values of a SQL type from text. Bad text gives an unchecked exception. */
public final class ValueParser {
    /** An item is quoted, with quotes doubled inside, or else runs up to the next separator. */
    private static final Pattern ITEM =
            Pattern.compile(
                    "\\G\\s*+(?:'((?:[^']|'')*+)'\\s*+|\"([^\"]*+)\"\\s*+|([^,;]*+))(?:[,;]|$)");

    /** No SQL number has more digits, and a huge exponent would take long to expand. */
    private static final int MAX_DIGITS = 80;

    private ValueParser() {}

    /** Splits at commas and semicolons. A YAML list arrives in brackets. */
    public static List<String> items(String list) {
        boolean bracketed = list.startsWith("[") && list.endsWith("]");
        Matcher item = ITEM.matcher(bracketed ? list.substring(1, list.length() - 1) : list);
        List<String> items = new ArrayList<>();
        while (item.find()) {
            if (item.group(1) != null) {
                items.add(item.group(1).replace("''", "'"));
            } else if (item.group(2) != null) {
                items.add(item.group(2));
            } else if (!item.group(3).isBlank()) {
                items.add(item.group(3).strip());
            }
        }
        return items;
    }

    /** The cell that the value is held as. A value finer than the type is refused. */
    public static Value parse(String text, LogicalType type, ZoneId zone) {
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR -> Value.of(text);
            case BOOLEAN -> Value.of(truth(text));
            case FLOAT -> Value.of(OrderedDouble.encode(Float.parseFloat(text)));
            case DOUBLE -> Value.of(OrderedDouble.encode(Double.parseDouble(text)));
            case TINYINT, SMALLINT, INTEGER, BIGINT, DECIMAL -> inUnits(new BigDecimal(text), type);
            case DATE -> Value.of(LocalDate.parse(text).toEpochDay());
            case TIME_WITHOUT_TIME_ZONE ->
                    Value.of(LocalTime.parse(text).get(ChronoField.MILLI_OF_DAY));
            case TIMESTAMP_WITHOUT_TIME_ZONE -> inUnits(millis(text, ZoneOffset.UTC), type);
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> inUnits(millis(text, zone), type);
            default -> throw new IllegalArgumentException("no text form for " + type);
        };
    }

    private static int truth(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "false" -> 0;
            case "true" -> 1;
            default -> throw new IllegalArgumentException(text);
        };
    }

    private static BigDecimal millis(String text, ZoneId zone) {
        LocalDateTime local =
                text.contains(":")
                        ? LocalDateTime.parse(text.replace(' ', 'T'))
                        : LocalDate.parse(text).atStartOfDay();
        BigDecimal seconds = BigDecimal.valueOf(local.atZone(zone).toEpochSecond());
        return seconds.add(BigDecimal.valueOf(local.get(ChronoField.NANO_OF_SECOND), 9))
                .movePointRight(3);
    }

    private static Value inUnits(BigDecimal number, LogicalType type) {
        if (Math.abs((long) number.scale()) > MAX_DIGITS) {
            throw new IllegalArgumentException("too many digits");
        }
        BigInteger units = number.movePointRight(FieldCodec.scaleOf(type)).toBigIntegerExact();
        return Value.of(units);
    }
}
