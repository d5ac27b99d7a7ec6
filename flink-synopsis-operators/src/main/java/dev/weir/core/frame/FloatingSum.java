package dev.weir.core.frame;

import dev.weir.core.value.ExactNumber;
import dev.weir.core.value.OrderedDouble;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;

/**
 * The sum and mean of doubles. The sum is held exactly, as an odd number times a power of two, and
 * is rounded only when it is read. So a value that has left the frame leaves no trace, be it huge,
 * infinite or NaN.
 */
final class FloatingSum implements Accumulator {
    private final Cells cells;
    private final FrameSpec.Function function;
    private final int count;
    private final int digits;
    private final int exponent;

    // A NaN counts as both.
    private final int positiveInfinities;
    private final int negativeInfinities;

    FloatingSum(Cells cells, FrameSpec.Function function) {
        this.cells = cells;
        this.function = function;
        count = cells.reserve();
        digits = cells.reserve();
        exponent = cells.reserve();
        positiveInfinities = cells.reserve();
        negativeInfinities = cells.reserve();
    }

    @Override
    public void add(long position, Tuple row, int cell) {
        change(OrderedDouble.decode(row.getLong(cell)), 1);
    }

    @Override
    public void remove(long position, Tuple row, int cell) {
        change(OrderedDouble.decode(row.getLong(cell)), -1);
    }

    private void change(double number, int sign) {
        cells.add(count, sign);
        if (!Double.isFinite(number)) {
            cells.add(positiveInfinities, number < 0 ? 0 : sign);
            cells.add(negativeInfinities, number > 0 ? 0 : sign);
        } else if (number != 0) {
            ExactNumber sum = finite().plus(ExactNumber.of(sign * number));
            cells.values().set(digits, Value.of(sum.inUnitsOf(sum.exponent())));
            cells.set(exponent, sum.exponent());
        }
    }

    @Override
    public void writeResult(Tuple results, int cell) {
        long rows = cells.get(count);
        if (rows == 0 && function != FrameSpec.Function.SUM_OR_ZERO) {
            results.set(cell, Value.NULL);
        } else {
            results.set(
                    cell,
                    OrderedDouble.encode(
                            function == FrameSpec.Function.AVG ? sum() / rows : sum()));
        }
    }

    private double sum() {
        if (cells.get(positiveInfinities) > 0) {
            return cells.get(negativeInfinities) > 0 ? Double.NaN : Double.POSITIVE_INFINITY;
        }
        if (cells.get(negativeInfinities) > 0) {
            return Double.NEGATIVE_INFINITY;
        }
        return finite().doubleValue();
    }

    private ExactNumber finite() {
        return ExactNumber.of(cells.values().get(digits).number(), (int) cells.get(exponent));
    }
}
