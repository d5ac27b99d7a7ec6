package dev.weir.runtime.table;

import dev.weir.core.value.OrderedDouble;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalTime;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * Maps one field of a SQL row onto a cell, in order and without loss.
 *
 * <p>Exact numbers and times become counts of their type's unit, times the step. A timestamp's unit
 * is the one that Flink stores, milliseconds or nanoseconds, because formats do not round values to
 * the declared precision.
 */
public final class FieldCodec implements Serializable {
    private static final long serialVersionUID = 1L;

    private static final int NANOS_PER_MILLI = 1_000_000;
    private static final int NANO_SCALE = 6;

    private final int field;
    private final LogicalTypeRoot root;
    private final int precision;
    private final int scale;
    private final BigInteger step;
    private final boolean isStepped;
    private final boolean compared;

    /**
     * Describes a field.
     *
     * @param compared makes floating point values order as {@code <} does: NaN is NULL, as it
     *     satisfies no comparison, and the two zeros are one
     */
    public FieldCodec(int field, LogicalType type, BigInteger step, boolean compared) {
        this(field, type, step, compared, scaleOf(type));
    }

    private FieldCodec(int field, LogicalType type, BigInteger step, boolean compared, int scale) {
        this.field = field;
        this.root = type.getTypeRoot();
        this.precision =
                type.is(LogicalTypeRoot.DECIMAL) || type.is(LogicalTypeFamily.TIMESTAMP)
                        ? LogicalTypeChecks.getPrecision(type)
                        : 0;
        this.scale = scale;
        this.step = step;
        this.isStepped = step.compareTo(BigInteger.ONE) > 0;
        this.compared = compared;
    }

    /** Reads a timestamp with all the digits that it has, whatever its type says. */
    public static FieldCodec inNanos(int field, LogicalType type) {
        return new FieldCodec(field, type, BigInteger.ONE, false, NANO_SCALE);
    }

    public static boolean supports(LogicalType type) {
        return !type.is(LogicalTypeRoot.TIMESTAMP_WITH_TIME_ZONE)
                && (type.is(LogicalTypeRoot.BOOLEAN)
                        || type.isAnyOf(
                                LogicalTypeFamily.NUMERIC,
                                LogicalTypeFamily.CHARACTER_STRING,
                                LogicalTypeFamily.BINARY_STRING,
                                LogicalTypeFamily.DATETIME));
    }

    /** The unit of a type is ten to the minus this, of ones, days or milliseconds. */
    public static int scaleOf(LogicalType type) {
        if (type.is(LogicalTypeFamily.TIMESTAMP)) {
            return TimestampData.isCompact(LogicalTypeChecks.getPrecision(type)) ? 0 : NANO_SCALE;
        }
        return type.is(LogicalTypeRoot.DECIMAL) ? LogicalTypeChecks.getScale(type) : 0;
    }

    /** The cell that one of Flink's internal values of a type becomes, with a step of one. */
    public static Value encode(LogicalType type, @Nullable Object value) {
        Tuple row = new Tuple(1);
        new FieldCodec(0, type, BigInteger.ONE, false).read(GenericRowData.of(value), row, 0);
        return row.get(0);
    }

    boolean isBinary() {
        return root == LogicalTypeRoot.VARBINARY;
    }

    int field() {
        return field;
    }

    public void read(RowData record, Tuple row, int cell) {
        // This much is small enough to be inlined into the loop over a row.
        if (record.isNullAt(field)) {
            row.set(cell, Value.NULL);
        } else if (root == LogicalTypeRoot.BIGINT && !isStepped) {
            row.set(cell, record.getLong(field));
        } else {
            readAny(record, row, cell);
        }
    }

    private void readAny(RowData record, Tuple row, int cell) {
        switch (root) {
            case BIGINT -> row.set(cell, record.getLong(field));
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> row.set(cell, record.getInt(field));
            case SMALLINT -> row.set(cell, record.getShort(field));
            case TINYINT -> row.set(cell, record.getByte(field));
            case BOOLEAN -> row.set(cell, record.getBoolean(field) ? 1 : 0);
            case FLOAT -> readFloating(record.getFloat(field), row, cell);
            case DOUBLE -> readFloating(record.getDouble(field), row, cell);
            case DECIMAL -> readDecimal(record.getDecimal(field, precision, scale), row, cell);
            // Flink may hand out its own buffer, and reuse it for the next record.
            case CHAR, VARCHAR ->
                    row.set(cell, Value.ofBytes(record.getString(field).toBytes().clone()));
            case BINARY, VARBINARY -> row.set(cell, Value.ofBytes(record.getBinary(field).clone()));
            default -> readTimestamp(record.getTimestamp(field, precision), row, cell);
        }
        if (isStepped) {
            row.set(cell, Value.of(row.get(cell).number().multiply(step)));
        }
    }

    private void readFloating(double number, Tuple row, int cell) {
        if (compared && Double.isNaN(number)) {
            row.set(cell, Value.NULL);
        } else {
            row.set(cell, OrderedDouble.encode(compared ? number + 0.0 : number));
        }
    }

    private static void readDecimal(DecimalData number, Tuple row, int cell) {
        if (number.isCompact()) {
            row.set(cell, number.toUnscaledLong());
        } else {
            row.set(cell, Value.of(number.toBigDecimal().unscaledValue()));
        }
    }

    private void readTimestamp(TimestampData time, Tuple row, int cell) {
        if (scale == 0) {
            row.set(cell, time.getMillisecond());
        } else {
            row.setScaled(
                    cell, time.getMillisecond(), NANOS_PER_MILLI, time.getNanoOfMillisecond());
        }
    }

    /**
     * The cell as Flink's internal value. An integer that is too wide wraps, as Flink's sums do.
     */
    @Nullable Object write(Tuple row, int cell) {
        if (row.isNull(cell)) {
            return null;
        }
        if (!isStepped) {
            return convert(row, cell);
        }
        Tuple inOwnUnit = new Tuple(1);
        inOwnUnit.set(0, Value.of(row.get(cell).number().divide(step)));
        return convert(inOwnUnit, 0);
    }

    private @Nullable Object convert(Tuple row, int cell) {
        long number = row.getLong(cell);
        return switch (root) {
            case BIGINT -> Long.valueOf(number);
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> Integer.valueOf((int) number);
            case SMALLINT -> Short.valueOf((short) number);
            case TINYINT -> Byte.valueOf((byte) number);
            case BOOLEAN -> Boolean.valueOf(number != 0);
            case FLOAT -> Float.valueOf((float) OrderedDouble.decode(number));
            case DOUBLE -> Double.valueOf(OrderedDouble.decode(number));
            case DECIMAL ->
                    DecimalData.fromBigDecimal(
                            new BigDecimal(row.get(cell).number(), scale), precision, scale);
            case CHAR, VARCHAR -> StringData.fromBytes(row.get(cell).bytes());
            case BINARY, VARBINARY -> row.get(cell).bytes().clone();
            default ->
                    scale == 0 ? TimestampData.fromEpochMillis(number) : fromNanos(row.get(cell));
        };
    }

    private static TimestampData fromNanos(Value nanos) {
        BigInteger perMilli = BigInteger.valueOf(NANOS_PER_MILLI);
        BigInteger ofMilli = nanos.number().mod(perMilli);
        long millis = nanos.number().subtract(ofMilli).divide(perMilli).longValue();
        return TimestampData.fromEpochMillis(millis, ofMilli.intValue());
    }

    /** The value as a user would write it. */
    public String print(Value value) {
        Tuple row = new Tuple(1);
        row.set(0, value);
        return switch (root) {
            case CHAR, VARCHAR, BINARY, VARBINARY -> value.toString();
            case DATE -> LocalDate.ofEpochDay(row.getLong(0)).toString();
            case TIME_WITHOUT_TIME_ZONE ->
                    LocalTime.MIN.plusNanos(row.getLong(0) * NANOS_PER_MILLI).toString();
            default -> String.valueOf(write(row, 0));
        };
    }
}
