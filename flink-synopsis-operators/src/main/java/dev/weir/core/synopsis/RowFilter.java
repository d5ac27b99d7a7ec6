package dev.weir.core.synopsis;

import dev.weir.core.query.Conjunction;
import dev.weir.core.query.Domain;
import dev.weir.core.query.Query;
import dev.weir.core.value.Tuple;

/** Tests a row against a conjunction on its own columns. */
final class RowFilter {
    private final CellFilter[] cells;
    private final Comparison[] comparisons;

    RowFilter(Query query, Conjunction filter) {
        cells =
                filter.domains().entrySet().stream()
                        .filter(entry -> !entry.getValue().equals(Domain.ANY))
                        .map(
                                entry ->
                                        new CellFilter(
                                                query.cellOf(entry.getKey()), entry.getValue()))
                        .toArray(CellFilter[]::new);
        comparisons =
                filter.edges().stream()
                        .map(edge -> new Comparison(query, edge))
                        .toArray(Comparison[]::new);
    }

    boolean admits(Tuple row) {
        for (CellFilter cell : cells) {
            if (!cell.admits(row)) {
                return false;
            }
        }
        for (Comparison comparison : comparisons) {
            if (!comparison.holds(row, row)) {
                return false;
            }
        }
        return true;
    }
}
