package dev.weir.core.synopsis;

import dev.weir.core.analysis.Branch;
import dev.weir.core.analysis.Layout;
import dev.weir.core.analysis.StreamLayout;
import dev.weir.core.analysis.StreamLayout.KeyPart;
import dev.weir.core.query.Conjunction;
import dev.weir.core.query.Domain;
import dev.weir.core.query.Query;
import dev.weir.core.value.Tuple;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A short cut for a stream whose key is made of a few small ranges of numbers. The place of a row
 * in those ranges says, by one array, that it passes their filters and which key it has.
 */
final class DenseKeys {
    static final int UNKNOWN = -1;

    private final int[] cells;
    private final long[] lows;
    private final int[] widths;
    private final RowFilter otherConditions;

    /** By place, one more than the number of its key, or zero. */
    private final int[] numbers;

    /** The places that have a number, so that a flush of few rows clears few. */
    private final int[] known;

    private int knownCount;

    private DenseKeys(Query query, List<Integer> columns, Conjunction filter, int places) {
        cells = query.cellsOf(columns);
        lows = new long[cells.length];
        widths = new int[cells.length];
        SortedMap<Integer, Domain> others = new TreeMap<>(filter.domains());
        for (int i = 0; i < cells.length; i++) {
            Domain domain = Objects.requireNonNull(others.remove(columns.get(i)));
            lows[i] = Objects.requireNonNull(domain.least()).longValue();
            widths[i] = (int) widthOf(domain);
        }
        otherConditions = new RowFilter(query, new Conjunction(others, filter.edges()));
        numbers = new int[places];
        known = new int[places];
    }

    /** Null unless a row has one key at most, and that depends only on small ranges. */
    static @Nullable DenseKeys of(Layout layout, int stream) {
        if (layout.branches().size() != 1) {
            return null;
        }
        Branch branch = layout.branches().get(0);
        StreamLayout own = branch.streams().get(stream);
        if (branch.alternatives().size() != 1 || own.slots().size() > 1 || own.shape() != null) {
            return null;
        }
        Conjunction filter = branch.alternatives().get(0).filterOf(stream);
        List<Integer> columns = own.key().stream().map(KeyPart::column).distinct().toList();
        double places = 1;
        for (int column : columns) {
            places *= widthOf(filter.domains().getOrDefault(column, Domain.ANY));
        }
        return places <= Buffer.CAPACITY
                ? new DenseKeys(layout.query(), columns, filter, (int) places)
                : null;
    }

    private static double widthOf(Domain domain) {
        BigInteger low = domain.least();
        BigInteger high = domain.greatest();
        return low == null || high == null || low.abs().max(high.abs()).bitLength() >= Long.SIZE
                ? Double.POSITIVE_INFINITY
                : high.subtract(low).doubleValue() + 1;
    }

    /** The number that was noted for rows like this one, if this one passes the filter too. */
    int numberOf(Tuple row) {
        int place = placeOf(row);
        return place != UNKNOWN && otherConditions.admits(row) ? numbers[place] - 1 : UNKNOWN;
    }

    /** Notes the number of the key of a row that has passed the filter. */
    void note(Tuple row, int number) {
        int place = placeOf(row);
        if (place != UNKNOWN && numbers[place] == 0) {
            numbers[place] = number + 1;
            known[knownCount++] = place;
        }
    }

    void clear() {
        while (knownCount > 0) {
            numbers[known[--knownCount]] = 0;
        }
    }

    private int placeOf(Tuple row) {
        int place = 0;
        for (int i = 0; i < cells.length; i++) {
            long offset = row.getLong(cells[i]) - lows[i];
            if (offset < 0 || offset >= widths[i] || !row.isLong(cells[i])) {
                return UNKNOWN;
            }
            place = place * widths[i] + (int) offset;
        }
        return place;
    }
}
