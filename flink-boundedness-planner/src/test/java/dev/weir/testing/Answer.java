package dev.weir.testing;

import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.Timestamp;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** A final result: each row as text, with how often it occurs. */
public final class Answer {
    private final Map<String, Integer> rows = new TreeMap<>();
    private boolean insertOnly = true;

    public void apply(Row change) {
        boolean adds =
                change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER;
        insertOnly &= change.getKind() == RowKind.INSERT;
        add(
                IntStream.range(0, change.getArity()).mapToObj(change::getField).toList(),
                adds ? 1 : -1);
    }

    void add(List<?> fields, int times) {
        String row = String.join("|", fields.stream().map(Answer::textOf).toList());
        rows.merge(row, times, (a, b) -> a + b == 0 ? null : a + b);
    }

    public Map<String, Integer> rows() {
        return rows;
    }

    public boolean isInsertOnly() {
        return insertOnly;
    }

    /** Equal values read alike whatever their Java type. Sums of floats depend on their order. */
    private static String textOf(Object value) {
        if (value instanceof Double || value instanceof Float) {
            double number = ((Number) value).doubleValue();
            return Double.isFinite(number)
                    ? textOf(
                            new BigDecimal(number)
                                    .round(new MathContext(value instanceof Float ? 5 : 10)))
                    : Double.toString(number);
        }
        if (value instanceof BigDecimal number) {
            return number.stripTrailingZeros().toPlainString();
        }
        if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        return String.valueOf(value instanceof Timestamp time ? time.toLocalDateTime() : value);
    }
}
