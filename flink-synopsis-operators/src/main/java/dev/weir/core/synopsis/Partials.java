package dev.weir.core.synopsis;

import dev.weir.core.query.Measure;
import dev.weir.core.query.Query;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.List;

/**
 * The format in which one row stands for many of its stream: its own cells, how many rows it stands
 * for, and a partial aggregate of each factor that the stream gives to a measure.
 */
final class Partials {
    private final int countCell;
    private final List<Factor> factors = new ArrayList<>();

    private record Factor(Measure.Kind kind, int cell) {}

    Partials(Query query, int stream) {
        countCell = query.carriedBy(stream).size();
        for (Measure measure : query.selection().measures()) {
            for (int column : measure.factors()) {
                Factor factor = new Factor(measure.kind(), query.cellOf(column));
                if (query.streamOf(column) == stream && !factors.contains(factor)) {
                    factors.add(factor);
                }
            }
        }
    }

    /** Where the partial aggregate of a row's cell is. */
    int cellOf(Measure.Kind kind, int rowCell) {
        return countCell + 1 + factors.indexOf(new Factor(kind, rowCell));
    }

    long count(Tuple partial) {
        return partial.getLong(countCell);
    }

    Tuple start(Tuple row) {
        Tuple partial = row.resized(countCell + 1 + factors.size());
        partial.set(countCell, 1);
        for (int i = 0; i < factors.size(); i++) {
            partial.set(countCell + 1 + i, row, factors.get(i).cell());
        }
        return partial;
    }

    void addRow(Tuple partial, Tuple row) {
        partial.set(countCell, count(partial) + 1);
        for (int i = 0; i < factors.size(); i++) {
            Factor factor = factors.get(i);
            Arithmetic.add(factor.kind(), partial, countCell + 1 + i, row, factor.cell());
        }
    }

    Tuple merged(Tuple held, Tuple arrived) {
        Tuple sum = held.copy();
        sum.set(countCell, count(held) + count(arrived));
        for (int i = 0; i < factors.size(); i++) {
            int cell = countCell + 1 + i;
            Arithmetic.add(factors.get(i).kind(), sum, cell, arrived, cell);
        }
        return sum;
    }
}
