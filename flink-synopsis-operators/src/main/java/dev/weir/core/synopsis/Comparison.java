package dev.weir.core.synopsis;

import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.query.Query;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigInteger;

/** An edge, ready to be tested on rows whose cells are not NULL. It never overflows. */
final class Comparison {
    private final int fromStream;
    private final int fromCell;
    private final int toStream;
    private final int toCell;
    private final BigInteger gap;
    private final long smallGap;
    private final boolean gapIsSmall;

    Comparison(Query query, Edge edge) {
        fromStream = query.streamOf(edge.from());
        fromCell = query.cellOf(edge.from());
        toStream = query.streamOf(edge.to());
        toCell = query.cellOf(edge.to());
        gap = edge.gap();
        smallGap = gap.longValue();
        gapIsSmall = gap.bitLength() < Long.SIZE - 1;
    }

    /** Tests one row of each stream. */
    boolean holds(Tuple[] rows) {
        return holds(rows[fromStream], rows[toStream]);
    }

    boolean holds(Tuple from, Tuple to) {
        if (gapIsSmall
                && from.isLong(fromCell)
                && to.isLong(toCell)
                && !Tuple.overflows(from.getLong(fromCell), smallGap)) {
            return from.getLong(fromCell) + smallGap <= to.getLong(toCell);
        }
        Value smaller = from.get(fromCell);
        return smaller.isNumber()
                ? smaller.plus(gap).compareTo(to.get(toCell)) <= 0
                : smaller.compareTo(to.get(toCell)) < (gap.signum() > 0 ? 0 : 1);
    }

    static boolean allHold(Comparison[] comparisons, Tuple[] rows) {
        for (Comparison comparison : comparisons) {
            if (!comparison.holds(rows)) {
                return false;
            }
        }
        return true;
    }

    /** A value that the larger side cannot be below, given the row of the smaller side. */
    Value leastTo(Tuple from) {
        Value value = from.get(fromCell);
        return value.isNumber() ? value.plus(gap) : value;
    }

    /** A value that the smaller side cannot be above, given the row of the larger side. */
    Value greatestFrom(Tuple to) {
        Value value = to.get(toCell);
        return value.isNumber() ? value.plus(gap.negate()) : value;
    }

    int fromStream() {
        return fromStream;
    }

    int toStream() {
        return toStream;
    }

    /** Whether a row of the given stream satisfies the edge with more partners than another. */
    boolean favours(int stream, Tuple row, Tuple other) {
        return stream == fromStream
                ? row.compareCell(fromCell, other, fromCell) < 0
                : row.compareCell(toCell, other, toCell) > 0;
    }
}
