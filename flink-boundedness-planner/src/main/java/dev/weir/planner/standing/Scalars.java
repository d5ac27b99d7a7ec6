package dev.weir.planner.standing;

import dev.weir.core.standing.CellType.Kind;
import dev.weir.core.standing.Refusal;
import dev.weir.core.standing.Term.Operator;
import dev.weir.core.standing.Times;
import dev.weir.core.value.Value;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.function.Function;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlCharStringLiteral;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlIntervalLiteral;
import org.apache.calcite.sql.SqlIntervalQualifier;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNumericLiteral;
import org.apache.calcite.sql.SqlUnknownLiteral;
import org.apache.calcite.sql.parser.SqlParserUtil;
import org.jspecify.annotations.Nullable;

/**
 * Reads columns, literals and arithmetic.
 *
 * @param special gives the value of any node that has a meaning of its own, and else null
 */
record Scalars(From from, ZoneId zone, Function<SqlNode, @Nullable Typed> special) {
    private static final int NANO_SCALE = 6;

    Scalars(From from, ZoneId zone) {
        this(from, zone, node -> null);
    }

    Typed read(SqlNode node) {
        return read(node, 0);
    }

    private Typed read(SqlNode node, int depth) {
        if (depth > Syntax.MAX_NESTING) {
            throw Syntax.tooDeep();
        }
        Typed known = special.apply(node);
        if (known != null) {
            return known;
        }
        if (node instanceof SqlIdentifier name && !name.isStar()) {
            return from.column(name);
        }
        if (node instanceof SqlLiteral literal) {
            return literal(literal);
        }
        if (!(node instanceof SqlCall call)) {
            throw Syntax.unsupported(node);
        }
        return switch (call.getKind()) {
            case PLUS -> apply(call, Operator.PLUS, read(call.operand(0), depth + 1), depth);
            case MINUS -> apply(call, Operator.MINUS, read(call.operand(0), depth + 1), depth);
            case TIMES -> apply(call, Operator.TIMES, read(call.operand(0), depth + 1), depth);
            case PLUS_PREFIX -> read(call.operand(0), depth + 1);
            case MINUS_PREFIX -> negate(call, read(call.operand(0), depth + 1));
            case INTERVAL -> {
                if (!(call.operand(0) instanceof SqlLiteral count)) {
                    throw Syntax.unsupported("An INTERVAL that is not a literal");
                }
                yield interval(String.valueOf(count.toValue()), call.operand(1), 1);
            }
            default ->
                    throw Select.functionOf(call) == null
                            ? Syntax.unsupported(call)
                            : Syntax.unsupported(
                                    "An aggregate within a condition, a key or an aggregate");
        };
    }

    private Typed apply(SqlCall call, Operator operator, Typed first, int depth) {
        return checked(call, first.apply(operator, read(call.operand(1), depth + 1)));
    }

    private static Typed negate(SqlCall call, Typed operand) {
        Typed zero =
                Typed.of(BigDecimal.ZERO, operand.is(Kind.INTERVAL) ? Kind.INTERVAL : Kind.NUMBER);
        return checked(call, zero.apply(Operator.MINUS, operand));
    }

    private static Typed checked(SqlCall call, @Nullable Typed result) {
        if (result == null) {
            throw new Refusal(
                    "The types in %s do not fit. Arithmetic takes numbers, or a timestamp and an"
                            + " INTERVAL.",
                    Syntax.quote(call));
        }
        return result;
    }

    private Typed literal(SqlLiteral literal) {
        if (literal instanceof SqlNumericLiteral number) {
            BigDecimal value = number.getValueAs(BigDecimal.class);
            if (number.isExact()) {
                return Typed.of(value, Kind.NUMBER);
            }
            if (Double.isInfinite(value.doubleValue())) {
                throw new Refusal("The number %s is out of range.", Refusal.quote(value));
            }
            return Typed.of(value.doubleValue());
        }
        if (literal instanceof SqlIntervalLiteral) {
            var value = literal.getValueAs(SqlIntervalLiteral.IntervalValue.class);
            return interval(
                    value.getIntervalLiteral(), value.getIntervalQualifier(), value.getSign());
        }
        if (literal instanceof SqlUnknownLiteral time) {
            return switch (time.tag) {
                case "DATE" -> parse(time.getValue(), Kind.DATE);
                case "TIME" -> parse(time.getValue(), Kind.TIME);
                case "TIMESTAMP" -> parse(time.getValue(), Kind.TIMESTAMP);
                default -> parse(time.getValue(), Kind.TIMESTAMP_LTZ);
            };
        }
        if (literal instanceof SqlCharStringLiteral) {
            return Typed.of(Value.of(literal.getValueAs(String.class)), Kind.STRING.type());
        }
        if (literal.getValue() instanceof Boolean truth) {
            return Typed.of(Value.of(truth ? 1 : 0), Kind.BOOLEAN.type());
        }
        if (literal.getValue() == null) {
            return Typed.NULL;
        }
        throw Syntax.unsupported(literal);
    }

    /** The date, time or timestamp that a text spells. */
    Typed parse(String text, Kind kind) {
        if (kind == Kind.TIME) {
            try {
                return millis(
                        BigDecimal.valueOf(LocalTime.parse(text.strip()).toNanoOfDay(), NANO_SCALE),
                        kind);
            } catch (DateTimeException e) {
                throw new Refusal("%s is not a time such as '12:00:00'.", Refusal.quote(text));
            }
        }
        Instant time = Times.parse(text, kind == Kind.TIMESTAMP_LTZ ? zone : ZoneOffset.UTC);
        if (kind == Kind.DATE) {
            long day = LocalDate.ofInstant(time, ZoneOffset.UTC).toEpochDay();
            return Typed.of(BigDecimal.valueOf(day), kind);
        }
        BigDecimal seconds = BigDecimal.valueOf(time.getEpochSecond());
        return millis(
                seconds.movePointRight(3).add(BigDecimal.valueOf(time.getNano(), NANO_SCALE)),
                kind);
    }

    private static Typed millis(BigDecimal millis, Kind kind) {
        return Typed.of(millis.stripTrailingZeros(), kind);
    }

    private static Typed interval(String text, SqlIntervalQualifier unit, int sign) {
        if (unit.isYearMonth()) {
            throw Syntax.unsupported("An INTERVAL of months or years");
        }
        // Calcite would refuse '100' MINUTE for want of a precision.
        BigDecimal millis =
                unit.isSingleDatetimeField() && text.strip().matches("[+-]?\\d{1,20}(\\.\\d{1,6})?")
                        ? new BigDecimal(text.strip()).multiply(unit.getStartUnit().multiplier)
                        : BigDecimal.valueOf(SqlParserUtil.intervalToMillis(text, unit));
        return millis(sign < 0 ? millis.negate() : millis, Kind.INTERVAL);
    }
}
