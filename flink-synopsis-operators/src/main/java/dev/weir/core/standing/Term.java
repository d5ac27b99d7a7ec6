package dev.weir.core.standing;

import dev.weir.core.value.OrderedDouble;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;

/** A value that a row, or the two rows of a join, determine. NULL in gives NULL out. */
public sealed interface Term {
    /** Writes the value to a cell, and uses no other cell of that tuple. */
    void evaluate(Tuple left, Tuple right, Tuple out, int cell);

    /** A bit for each side that it reads. */
    int sides();

    /** An operation of arithmetic. */
    enum Operator {
        PLUS,
        MINUS,
        TIMES
    }

    /** A cell of a stored row. */
    record Cell(int side, int position) implements Term {
        @Override
        public void evaluate(Tuple left, Tuple right, Tuple out, int cell) {
            out.set(cell, side == 0 ? left : right, position);
        }

        @Override
        public int sides() {
            return 1 << side;
        }
    }

    /** A literal. */
    record Constant(Value value) implements Term {
        @Override
        public void evaluate(Tuple left, Tuple right, Tuple out, int cell) {
            out.set(cell, value);
        }

        @Override
        public int sides() {
            return 0;
        }
    }

    /** Arithmetic on whole numbers, which never overflows. */
    record Exact(Operator operator, Term first, Term second) implements Term {
        @Override
        public void evaluate(Tuple left, Tuple right, Tuple out, int cell) {
            first.evaluate(left, right, out, cell);
            if (out.isNull(cell)) {
                return;
            }
            long a = out.getLong(cell);
            BigInteger large = out.isLong(cell) ? null : out.get(cell).number();
            second.evaluate(left, right, out, cell);
            if (out.isNull(cell)) {
                return;
            }
            if (large == null && out.isLong(cell) && out.getLong(cell) != Long.MIN_VALUE) {
                long b = out.getLong(cell);
                if (operator == Operator.TIMES) {
                    out.setScaled(cell, a, b, 0);
                } else {
                    out.setScaled(cell, a, 1, operator == Operator.PLUS ? b : -b);
                }
                return;
            }
            BigInteger x = large == null ? BigInteger.valueOf(a) : large;
            BigInteger y = out.get(cell).number();
            out.set(
                    cell,
                    Value.of(
                            switch (operator) {
                                case PLUS -> x.add(y);
                                case MINUS -> x.subtract(y);
                                case TIMES -> x.multiply(y);
                            }));
        }

        @Override
        public int sides() {
            return first.sides() | second.sides();
        }
    }

    /** Arithmetic on {@link OrderedDouble} codes. */
    record Floating(Operator operator, Term first, Term second) implements Term {
        @Override
        public void evaluate(Tuple left, Tuple right, Tuple out, int cell) {
            first.evaluate(left, right, out, cell);
            if (out.isNull(cell)) {
                return;
            }
            double a = OrderedDouble.decode(out.getLong(cell));
            second.evaluate(left, right, out, cell);
            if (out.isNull(cell)) {
                return;
            }
            double b = OrderedDouble.decode(out.getLong(cell));
            out.set(
                    cell,
                    OrderedDouble.encode(
                            switch (operator) {
                                case PLUS -> a + b;
                                case MINUS -> a - b;
                                case TIMES -> a * b;
                            }));
        }

        @Override
        public int sides() {
            return first.sides() | second.sides();
        }
    }

    /** The double that is nearest to an exact number. */
    record ToDouble(Term exact, int scale) implements Term {
        @Override
        public void evaluate(Tuple left, Tuple right, Tuple out, int cell) {
            exact.evaluate(left, right, out, cell);
            if (!out.isNull(cell)) {
                double number =
                        scale == 0 && out.isLong(cell)
                                ? (double) out.getLong(cell)
                                : new BigDecimal(out.get(cell).number(), scale).doubleValue();
                out.set(cell, OrderedDouble.encode(number));
            }
        }

        @Override
        public int sides() {
            return exact.sides();
        }
    }

    /** A double as comparisons see it: NaN satisfies none, and the two zeros are one. */
    record Compared(Term floating) implements Term {
        @Override
        public void evaluate(Tuple left, Tuple right, Tuple out, int cell) {
            floating.evaluate(left, right, out, cell);
            if (!out.isNull(cell)) {
                double number = OrderedDouble.decode(out.getLong(cell));
                if (Double.isNaN(number)) {
                    out.set(cell, Value.NULL);
                } else {
                    out.set(cell, OrderedDouble.encode(number + 0.0));
                }
            }
        }

        @Override
        public int sides() {
            return floating.sides();
        }
    }

    /** A new tuple of the terms' values. */
    static Tuple evaluateAll(List<Term> terms, Tuple left, Tuple right) {
        Tuple values = new Tuple(terms.size());
        for (int i = 0; i < terms.size(); i++) {
            terms.get(i).evaluate(left, right, values, i);
        }
        return values;
    }
}
