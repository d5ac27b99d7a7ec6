package dev.weir.core.query;

import dev.weir.core.query.Predicate.Edge;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A select-project-join query over append-only streams.
 *
 * @param alternatives the WHERE clause: a combination of rows is a result if any of these holds
 */
public record Query(
        List<Source> streams,
        List<Column> columns,
        List<Conjunction> alternatives,
        Selection selection,
        List<Declaration> declarations)
        implements Serializable {

    public Query {
        streams = List.copyOf(streams);
        columns = List.copyOf(columns);
        alternatives = List.copyOf(alternatives);
        declarations = List.copyOf(declarations);
    }

    public Column column(int column) {
        return columns.get(column);
    }

    public int streamOf(int column) {
        return column(column).stream();
    }

    public boolean crossesStreams(Edge edge) {
        return streamOf(edge.from()) != streamOf(edge.to());
    }

    /** The columns that a row of the stream holds, in the order of its cells. */
    public List<Integer> carriedBy(int stream) {
        return IntStream.range(0, columns.size())
                .filter(c -> streamOf(c) == stream && column(c).carried())
                .boxed()
                .toList();
    }

    /** Where a carried column is in the rows of its stream. */
    public int cellOf(int column) {
        int cell = 0;
        for (Column earlier : columns.subList(0, column)) {
            if (earlier.carried() && earlier.stream() == streamOf(column)) {
                cell++;
            }
        }
        return cell;
    }

    public int[] cellsOf(List<Integer> someColumns) {
        return someColumns.stream().mapToInt(this::cellOf).toArray();
    }

    /** How many values the column can take, whatever they are, NULL included. */
    public Size limitOf(int column) {
        return declarations.stream()
                .filter(declaration -> declaration.column() == column)
                .map(declaration -> declaration.maxDistinct().plus(Size.ONE))
                .reduce(column(column).limit(), Size::min);
    }
}
