package dev.weir.planner.standing;

import dev.weir.core.standing.CellType;
import dev.weir.core.standing.CellType.Kind;
import dev.weir.core.standing.Refusal;
import dev.weir.core.standing.Term;
import dev.weir.core.standing.Term.Operator;
import dev.weir.core.value.OrderedDouble;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A term and its type, with SQL's arithmetic and conversions. */
record Typed(Term term, CellType type) {
    static final Typed NULL = new Typed(new Term.Constant(Value.NULL), Kind.NULL.type());

    /** Twice what a DECIMAL holds, so that any two can be multiplied. */
    static final int MAX_DIGITS = 76;

    private static final long MILLIS_PER_DAY = 86_400_000;

    static Typed of(Value constant, CellType type) {
        return new Typed(new Term.Constant(constant), type);
    }

    static Typed of(double constant) {
        return of(Value.of(OrderedDouble.encode(constant)), Kind.DOUBLE.type());
    }

    /** An exact value, in the unit of its kind. */
    static Typed of(BigDecimal constant, Kind kind) {
        if (constant.precision() > MAX_DIGITS || Math.abs(constant.scale()) > MAX_DIGITS) {
            throw tooManyDigits();
        }
        BigDecimal plain =
                constant.setScale(Math.max(0, constant.scale()), RoundingMode.UNNECESSARY);
        return of(Value.of(plain.unscaledValue()), new CellType(kind, plain.scale()));
    }

    boolean is(Kind kind) {
        return type.is(kind);
    }

    boolean isConstant() {
        return term.sides() == 0;
    }

    /** The value of a constant. */
    Value value() {
        return Term.evaluateAll(List.of(term), Tuple.EMPTY, Tuple.EMPTY).get(0);
    }

    /** The exact value, counted in a unit that is as fine or finer. */
    Term scaledTo(int scale) {
        return scale == type.scale() ? term : times(BigInteger.TEN.pow(scale - type.scale()));
    }

    Typed asDouble() {
        return type.isFloating()
                ? this
                : new Typed(folded(new Term.ToDouble(term, type.scale())), Kind.DOUBLE.type());
    }

    /** A date as its first moment. Anything else stays as it is. */
    Typed asTimestamp() {
        return is(Kind.DATE)
                ? new Typed(times(BigInteger.valueOf(MILLIS_PER_DAY)), Kind.TIMESTAMP.type())
                : this;
    }

    /** Returns null if the types do not allow it. */
    @Nullable Typed apply(Operator operator, Typed other) {
        if (is(Kind.NULL) || other.is(Kind.NULL)) {
            return NULL;
        }
        if (type.isNumeric() && other.type.isNumeric()) {
            if (!type.isFloating() && !other.type.isFloating()) {
                return exact(operator, other, Kind.NUMBER);
            }
            Term result = new Term.Floating(operator, asDouble().term, other.asDouble().term);
            return new Typed(folded(result), Kind.DOUBLE.type());
        }
        return operator == Operator.TIMES ? null : shift(operator, other);
    }

    private @Nullable Typed shift(Operator operator, Typed other) {
        Typed time = asTimestamp();
        if (other.is(Kind.INTERVAL) && (time.type.isTimestamp() || is(Kind.INTERVAL))) {
            return time.exact(operator, other, time.type.kind());
        }
        if (type.isTimestamp() && other.is(type.kind()) && operator == Operator.MINUS) {
            return exact(operator, other, Kind.INTERVAL);
        }
        return is(Kind.INTERVAL) && operator == Operator.PLUS ? other.shift(operator, this) : null;
    }

    private Typed exact(Operator operator, Typed other, Kind kind) {
        boolean isProduct = operator == Operator.TIMES;
        int scale =
                isProduct
                        ? type.scale() + other.type.scale()
                        : Math.max(type.scale(), other.type.scale());
        if (scale > MAX_DIGITS) {
            throw tooManyDigits();
        }
        Term result =
                isProduct
                        ? new Term.Exact(operator, term, other.term)
                        : new Term.Exact(operator, scaledTo(scale), other.scaledTo(scale));
        return new Typed(folded(result), new CellType(kind, scale));
    }

    private Term times(BigInteger factor) {
        return folded(new Term.Exact(Operator.TIMES, term, new Term.Constant(Value.of(factor))));
    }

    private Term folded(Term result) {
        Typed typed = new Typed(result, type);
        return typed.isConstant() ? new Term.Constant(typed.value()) : result;
    }

    private static Refusal tooManyDigits() {
        return new Refusal("A number is over the limit of %d digits.", MAX_DIGITS);
    }
}
