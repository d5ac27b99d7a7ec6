package dev.weir.planner.standing;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import dev.weir.core.query.Domain;
import dev.weir.core.query.Domain.Range;
import dev.weir.core.query.Predicate;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.standing.CellType;
import dev.weir.core.standing.CellType.Kind;
import dev.weir.core.standing.Refusal;
import dev.weir.core.standing.Term;
import dev.weir.core.standing.Term.Operator;
import dev.weir.core.standing.Times;
import dev.weir.core.value.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.jspecify.annotations.Nullable;

/** Turns a comparison into a domain if one side is constant, and otherwise into edges. */
final class Comparisons {
    private static final Set<Kind> TIMES =
            Set.of(Kind.DATE, Kind.TIME, Kind.TIMESTAMP, Kind.TIMESTAMP_LTZ);

    private final Scalars scalars;
    private final Map<Term, Integer> terms = new LinkedHashMap<>();

    /** A term as a simpler one plus a constant. */
    private record Shifted(Term base, BigInteger offset) {
        static Shifted of(Term term) {
            if (term instanceof Term.Exact sum && sum.operator() != Operator.TIMES) {
                if (sum.second() instanceof Term.Constant constant) {
                    BigInteger amount = constant.value().number();
                    return of(sum.first())
                            .plus(sum.operator() == Operator.PLUS ? amount : amount.negate());
                }
                if (sum.first() instanceof Term.Constant constant
                        && sum.operator() == Operator.PLUS) {
                    return of(sum.second()).plus(constant.value().number());
                }
            }
            return new Shifted(term, ZERO);
        }

        Shifted plus(BigInteger more) {
            return new Shifted(base, offset.add(more));
        }
    }

    Comparisons(Scalars scalars) {
        this.scalars = scalars;
    }

    List<Term> terms() {
        return List.copyOf(terms.keySet());
    }

    Predicate in(Term term, Domain domain) {
        return new Predicate.In(numberOf(term), domain);
    }

    Predicate compare(Typed left, SqlKind comparison, Typed right, SqlNode source) {
        if (left.is(Kind.NULL) || right.is(Kind.NULL)) {
            return Predicate.FALSE;
        }
        if (left.isConstant() && !right.isConstant()) {
            return compare(right, comparison.reverse(), left, source);
        }
        Typed first = fitted(left, right);
        Typed second = fitted(right, left);
        if (first.type().isFloating() && second.type().isFloating()) {
            first = new Typed(new Term.Compared(first.term()), first.type());
            second = new Typed(new Term.Compared(second.term()), second.type());
        } else if (first.type().kind() != second.type().kind() || first.is(Kind.BINARY)) {
            throw new Refusal(
                    "A %s cannot be compared with a %s in %s.",
                    left.type().kind(), right.type().kind(), Syntax.quote(source));
        }
        if (second.isConstant()) {
            return withConstant(first, comparison, second);
        }
        int scale = Math.max(first.type().scale(), second.type().scale());
        return edges(
                Shifted.of(first.scaledTo(scale)), comparison, Shifted.of(second.scaledTo(scale)));
    }

    /** One operand, converted as far as SQL does to compare it with the other. */
    private Typed fitted(Typed own, Typed other) {
        Kind kind = other.type().kind();
        if (own.is(Kind.STRING) && own.isConstant() && TIMES.contains(kind)) {
            return scalars.parse(own.value().text(), kind);
        }
        if (own.is(Kind.NUMBER) && other.type().isFloating()) {
            // Otherwise no FLOAT would equal 0.1.
            return kind == Kind.FLOAT && own.isConstant()
                    ? Typed.of(
                            new BigDecimal(own.value().number(), own.type().scale()).floatValue())
                    : own.asDouble();
        }
        Typed time = other.type().isTimestamp() ? own.asTimestamp() : own;
        if (!time.is(Kind.TIMESTAMP) || kind != Kind.TIMESTAMP_LTZ) {
            return time;
        }
        if (time.isConstant()) {
            return scalars.parse(
                    Times.print(time.value().number(), time.type().scale(), ZoneOffset.UTC), kind);
        }
        return scalars.zone().normalized().equals(ZoneOffset.UTC)
                ? new Typed(time.term(), new CellType(kind, time.type().scale()))
                : time;
    }

    private Predicate withConstant(Typed variable, SqlKind comparison, Typed constant) {
        Value value = constant.value();
        if (value.isNull()) {
            return Predicate.FALSE;
        }
        if (!value.isNumber()) {
            return in(
                    variable.term(),
                    domainOf(comparison, before(value), value, value, after(value)));
        }
        // The constant moves to the term's unit and takes its offset, so that queries share an
        // index.
        Shifted term = Shifted.of(variable.term());
        BigDecimal bound =
                new BigDecimal(value.number(), constant.type().scale() - variable.type().scale())
                        .subtract(new BigDecimal(term.offset()));
        Value floor = Value.of(bound.setScale(0, RoundingMode.FLOOR).unscaledValue());
        Value ceiling = Value.of(bound.setScale(0, RoundingMode.CEILING).unscaledValue());
        return in(
                term.base(),
                domainOf(comparison, ceiling.plus(ONE.negate()), floor, ceiling, floor.plus(ONE)));
    }

    /** Takes the nearest values that are below, at most, at least and above the constant. */
    private static Domain domainOf(
            SqlKind comparison, @Nullable Value below, Value atMost, Value atLeast, Value above) {
        List<Range> less = below == null ? List.of() : List.of(new Range(null, below));
        List<Range> greater = List.of(new Range(above, null));
        return new Domain(
                switch (comparison) {
                    case EQUALS -> List.of(new Range(atLeast, atMost));
                    case LESS_THAN -> less;
                    case LESS_THAN_OR_EQUAL -> List.of(new Range(null, atMost));
                    case GREATER_THAN -> greater;
                    case GREATER_THAN_OR_EQUAL -> List.of(new Range(atLeast, null));
                    default -> Stream.concat(less.stream(), greater.stream()).toList();
                },
                false);
    }

    private static Value after(Value text) {
        return Value.ofBytes(Arrays.copyOf(text.bytes(), text.bytes().length + 1));
    }

    /** A bound that all smaller texts are within, because UTF-8 has no byte 0xFF. */
    private static @Nullable Value before(Value text) {
        int length = text.bytes().length;
        if (length == 0) {
            return null;
        }
        if (text.bytes()[length - 1] == 0) {
            return Value.ofBytes(Arrays.copyOf(text.bytes(), length - 1));
        }
        byte[] bytes = Arrays.copyOf(text.bytes(), length + 1);
        bytes[length - 1]--;
        bytes[length] = (byte) 0xFF;
        return Value.ofBytes(bytes);
    }

    private Predicate edges(Shifted left, SqlKind comparison, Shifted right) {
        return switch (comparison) {
            case EQUALS -> Predicate.and(edge(left, ZERO, right), edge(right, ZERO, left));
            case LESS_THAN -> edge(left, ONE, right);
            case LESS_THAN_OR_EQUAL -> edge(left, ZERO, right);
            case GREATER_THAN -> edge(right, ONE, left);
            case GREATER_THAN_OR_EQUAL -> edge(right, ZERO, left);
            default -> Predicate.or(edge(left, ONE, right), edge(right, ONE, left));
        };
    }

    private Edge edge(Shifted from, BigInteger gap, Shifted to) {
        return new Edge(
                numberOf(from.base()),
                gap.add(from.offset()).subtract(to.offset()),
                numberOf(to.base()));
    }

    private int numberOf(Term term) {
        return terms.computeIfAbsent(term, absent -> terms.size());
    }
}
