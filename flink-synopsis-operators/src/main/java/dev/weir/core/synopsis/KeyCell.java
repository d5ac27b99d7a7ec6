package dev.weir.core.synopsis;

import dev.weir.core.analysis.Bucketing;
import dev.weir.core.analysis.StreamLayout.Shape;
import dev.weir.core.query.Query;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/** Computes one cell of a synopsis key. */
interface KeyCell {
    void write(Tuple row, Tuple key, int position);

    static KeyCell of(int cell, Bucketing bucketing) {
        if (bucketing instanceof Bucketing.Window window) {
            Tuple ends = tupleOf(List.of(Value.of(window.low()), Value.of(window.high())));
            return (row, key, position) -> {
                if (row.compareCell(cell, ends, 0) < 0) {
                    key.set(position, ends, 0);
                } else if (row.compareCell(cell, ends, 1) > 0) {
                    key.set(position, ends, 1);
                } else {
                    key.set(position, row, cell);
                }
            };
        }
        if (bucketing instanceof Bucketing.Cuts listed) {
            Tuple cuts = tupleOf(listed.cuts());
            return (row, key, position) -> key.set(position, placeAmong(cuts, row, cell));
        }
        return (row, key, position) -> key.set(position, row, cell);
    }

    /** Two cells for each column: its side, and then its value or its rank on that side. */
    static List<KeyCell> of(Query query, Shape shape) {
        int[] cells = query.cellsOf(shape.columns());
        BigInteger low = shape.low();
        BigInteger high = shape.high();
        Tuple ends =
                low == null || high == null
                        ? Tuple.EMPTY
                        : tupleOf(List.of(Value.of(low), Value.of(high)));
        List<KeyCell> keyCells = new ArrayList<>();
        for (int cell : cells) {
            keyCells.add((row, key, position) -> key.set(position, side(ends, row, cell)));
            keyCells.add(
                    (row, key, position) -> {
                        if (side(ends, row, cell) == 0) {
                            key.set(position, row, cell);
                        } else {
                            key.set(position, rankOnSide(ends, row, cell, cells));
                        }
                    });
        }
        return keyCells;
    }

    private static int side(Tuple ends, Tuple row, int cell) {
        if (ends.size() == 0 || row.compareCell(cell, ends, 0) < 0) {
            return -1;
        }
        return row.compareCell(cell, ends, 1) > 0 ? 1 : 0;
    }

    private static int rankOnSide(Tuple ends, Tuple row, int cell, int[] cells) {
        int rank = 0;
        for (int other : cells) {
            if (row.compareCell(other, row, cell) < 0
                    && side(ends, row, other) == side(ends, row, cell)) {
                rank++;
            }
        }
        return rank;
    }

    /** Odd for a value that is a cut, even for one between cuts. */
    private static int placeAmong(Tuple cuts, Tuple row, int cell) {
        int first = 0;
        int last = cuts.size() - 1;
        while (first <= last) {
            int middle = (first + last) >>> 1;
            int order = row.compareCell(cell, cuts, middle);
            if (order == 0) {
                return 2 * middle + 1;
            }
            first = order > 0 ? middle + 1 : first;
            last = order < 0 ? middle - 1 : last;
        }
        return 2 * first;
    }

    private static Tuple tupleOf(List<Value> values) {
        Tuple tuple = new Tuple(values.size());
        for (int i = 0; i < values.size(); i++) {
            tuple.set(i, values.get(i));
        }
        return tuple;
    }
}
