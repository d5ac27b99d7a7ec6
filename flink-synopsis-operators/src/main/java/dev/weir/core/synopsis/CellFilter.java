package dev.weir.core.synopsis;

import dev.weir.core.query.Domain;
import dev.weir.core.query.Domain.Range;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.List;

/** Tests one cell of a row against a domain, in O(log ranges). */
final class CellFilter {
    private final int cell;
    private final boolean nullable;
    private final boolean openBelow;
    private final boolean openAbove;
    private final Tuple lows;
    private final Tuple highs;

    /** The longs that it admits, if they are one range. */
    private final boolean isOneRange;

    private final long least;
    private final long greatest;

    CellFilter(int cell, Domain domain) {
        List<Range> ranges = domain.ranges();
        this.cell = cell;
        nullable = domain.nullable();
        openBelow = !ranges.isEmpty() && ranges.get(0).low() == null;
        openAbove = !ranges.isEmpty() && ranges.get(ranges.size() - 1).high() == null;
        lows = new Tuple(ranges.size());
        highs = new Tuple(ranges.size());
        for (int i = 0; i < ranges.size(); i++) {
            Value low = ranges.get(i).low();
            Value high = ranges.get(i).high();
            if (low != null) {
                lows.set(i, low);
            }
            if (high != null) {
                highs.set(i, high);
            }
        }
        isOneRange = ranges.size() == 1 && lows.isLong(0) && highs.isLong(0);
        least = isOneRange && !openBelow ? lows.getLong(0) : Long.MIN_VALUE;
        greatest = isOneRange && !openAbove ? highs.getLong(0) : Long.MAX_VALUE;
    }

    boolean admits(Tuple row) {
        if (isOneRange && row.isLong(cell)) {
            return least <= row.getLong(cell) && row.getLong(cell) <= greatest;
        }
        return search(row);
    }

    private boolean search(Tuple row) {
        if (row.isNull(cell)) {
            return nullable;
        }
        int first = 0;
        int last = lows.size() - 1;
        while (first <= last) {
            int middle = (first + last) >>> 1;
            if (!(openBelow && middle == 0) && row.compareCell(cell, lows, middle) < 0) {
                last = middle - 1;
            } else if (!(openAbove && middle == lows.size() - 1)
                    && row.compareCell(cell, highs, middle) > 0) {
                first = middle + 1;
            } else {
                return true;
            }
        }
        return false;
    }
}
