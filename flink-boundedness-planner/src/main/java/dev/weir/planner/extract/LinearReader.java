package dev.weir.planner.extract;

import dev.weir.runtime.table.FieldCodec;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.function.Predicate;
import org.apache.calcite.avatica.util.TimeUnitRange;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Reads times and exact numbers as a term plus a range. Rounding and time zones widen the range, so
 * what follows from it is true of the expression.
 */
final class LinearReader {
    static final long HOUR = 3_600_000;
    static final long DAY = 24 * HOUR;

    private final Predicate<RexNode> isEventTime;
    private final Predicate<RexNode> isTerm;

    /** What the session's zone adds to an instant, at least and at most. */
    private final Linear zoneOffset;

    LinearReader(ZoneId zone, Predicate<RexNode> isEventTime, Predicate<RexNode> isTerm) {
        this.isEventTime = isEventTime;
        this.isTerm = isTerm;
        long least = zone.getRules().getOffset(Instant.EPOCH).getTotalSeconds();
        long most = least;
        Instant horizon = Instant.EPOCH.plus(Duration.ofDays(130 * 365));
        for (ZoneOffsetTransition change = zone.getRules().nextTransition(Instant.EPOCH);
                change != null && change.getInstant().isBefore(horizon);
                change = zone.getRules().nextTransition(change.getInstant())) {
            least = Math.min(least, change.getOffsetAfter().getTotalSeconds());
            most = Math.max(most, change.getOffsetAfter().getTotalSeconds());
        }
        zoneOffset = Linear.between(least * 1_000, most * 1_000);
    }

    static boolean isTime(LogicalType type) {
        return type.is(LogicalTypeFamily.TIMESTAMP) || type.is(LogicalTypeRoot.DATE);
    }

    static boolean isInstant(RexNode time) {
        return Types.of(time).is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
    }

    /** Null if the expression is of no such form. */
    @Nullable Linear read(RexNode expression) {
        RexNode bare = EventTimes.bare(expression);
        if (bare instanceof RexLiteral literal) {
            return constant(literal);
        }
        Linear opened = bare instanceof RexCall call && !isEventTime.test(bare) ? open(call) : null;
        LogicalType type = Types.of(bare);
        boolean isOrdered = isTime(type) || type.is(LogicalTypeFamily.EXACT_NUMERIC);
        return opened != null ? opened : isOrdered && isTerm.test(bare) ? Linear.of(bare) : null;
    }

    /** A time that is rounded down to a unit of its calendar. */
    @Nullable Linear roundedDown(RexNode time, long unit) {
        long clockChange =
                isInstant(time) ? zoneOffset.high().subtract(zoneOffset.low()).longValue() : 0;
        return Linear.sum(read(time), Linear.between(1 - unit - clockChange, clockChange));
    }

    private static @Nullable Linear constant(RexLiteral literal) {
        LogicalType type = Types.of(literal);
        if (literal.isNull()) {
            return null;
        }
        if (type.is(LogicalTypeRoot.INTERVAL_YEAR_MONTH)) {
            long months = RexLiteral.intValue(literal);
            return Linear.between(
                    Math.min(28 * months, 31 * months) * DAY,
                    Math.max(28 * months, 31 * months) * DAY);
        }
        BigDecimal number =
                type.is(LogicalTypeRoot.INTERVAL_DAY_TIME)
                                || type.is(LogicalTypeFamily.EXACT_NUMERIC)
                        ? literal.getValueAs(BigDecimal.class)
                        : null;
        return number == null ? null : new Linear(null, null, number, number);
    }

    private @Nullable Linear open(RexCall call) {
        List<RexNode> operands = call.getOperands();
        LogicalType type = Types.of(call);
        if (call.isA(List.of(SqlKind.PLUS, SqlKind.MINUS)) && operands.size() == 2) {
            return sum(call);
        }
        if (!isTime(type) || operands.isEmpty() || !isTime(Types.of(operands.get(0)))) {
            return null;
        }
        RexNode time = operands.get(0);
        if (call.isA(SqlKind.CAST)) {
            Linear shift =
                    isInstant(time) == isInstant(call)
                            ? Linear.between(0, 0)
                            : isInstant(time) ? zoneOffset : zoneOffset.negate();
            long unit =
                    type.is(LogicalTypeRoot.DATE)
                            ? DAY
                            : Types.of(time).is(LogicalTypeRoot.DATE) ? 1 : 1_000;
            return Linear.sum(Linear.sum(read(time), shift), Linear.between(1 - unit, 0));
        }
        long unit =
                call.isA(List.of(SqlKind.FLOOR, SqlKind.CEIL)) && operands.size() == 2
                        ? longestOf(operands.get(1))
                        : 0;
        if (unit == 0) {
            return null;
        }
        return Linear.sum(
                roundedDown(time, unit), Linear.between(0, call.isA(SqlKind.CEIL) ? unit : 0));
    }

    private @Nullable Linear sum(RexCall call) {
        RexNode left = call.getOperands().get(0);
        RexNode right = call.getOperands().get(1);
        LogicalType type = Types.of(call);
        boolean subtractsTimes = isTime(Types.of(left)) && isTime(Types.of(right));
        // A sum of wide decimals is rounded to a smaller scale.
        boolean isRounded =
                FieldCodec.scaleOf(type)
                        < Math.max(
                                FieldCodec.scaleOf(Types.of(left)),
                                FieldCodec.scaleOf(Types.of(right)));
        if (Types.isFloating(type)
                || isRounded
                || (subtractsTimes
                        && (!type.is(LogicalTypeRoot.INTERVAL_DAY_TIME)
                                || isInstant(left) != isInstant(right)))) {
            return null;
        }
        Linear second = read(right);
        Linear sum =
                Linear.sum(
                        read(left),
                        second != null && call.isA(SqlKind.MINUS) ? second.negate() : second);
        // A date takes only the whole days of an interval.
        boolean dropsHours =
                type.is(LogicalTypeRoot.DATE)
                        && sum != null
                        && sum.low().remainder(BigDecimal.valueOf(DAY)).signum() != 0;
        return dropsHours ? Linear.sum(sum, Linear.between(-DAY, DAY)) : sum;
    }

    private static long longestOf(RexNode flag) {
        TimeUnitRange unit =
                flag instanceof RexLiteral literal
                                && literal.getValue() instanceof TimeUnitRange range
                        ? range
                        : TimeUnitRange.EPOCH;
        return switch (unit) {
            case SECOND -> 1_000;
            case MINUTE -> 60_000;
            case HOUR -> HOUR;
            case DAY -> DAY;
            case WEEK -> 7 * DAY;
            case MONTH -> 31 * DAY;
            case QUARTER -> 92 * DAY;
            case YEAR -> 366 * DAY;
            default -> 0;
        };
    }
}
