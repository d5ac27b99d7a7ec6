package dev.weir.core.synopsis;

import dev.weir.core.query.Declaration;
import dev.weir.core.query.Domain;
import dev.weir.core.query.Query;
import dev.weir.core.value.Tuple;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks the rows of one stream against the domains that were declared for its columns. */
public final class DeclaredDomains {
    private final List<Declaration> declarations;
    private final int[] cells;
    private final CellFilter[] filters;

    public DeclaredDomains(Query query, int stream) {
        declarations =
                query.declarations().stream()
                        .filter(d -> query.streamOf(d.column()) == stream)
                        .filter(d -> !d.domain().equals(Domain.ANY))
                        .toList();
        cells = query.cellsOf(declarations.stream().map(Declaration::column).toList());
        filters = new CellFilter[cells.length];
        for (int i = 0; i < cells.length; i++) {
            filters[i] = new CellFilter(cells[i], declarations.get(i).domain());
        }
    }

    public @Nullable Breach check(Tuple row) {
        for (int i = 0; i < filters.length; i++) {
            if (!filters[i].admits(row)) {
                return new Breach(declarations.get(i), row.get(cells[i]), false);
            }
        }
        return null;
    }
}
