package dev.weir.testing;

import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.types.Row;

/**
 * A table that both Flink and DuckDB can read.
 *
 * @param columns such as {@code "A BIGINT"}, in types that both spell alike
 * @param extra further clauses of Flink's schema, such as a watermark
 */
public record TestTable(String name, List<String> columns, String extra, List<Row> rows) {

    public static TestTable of(String name, String columns, Row... rows) {
        return new TestTable(name, List.of(columns.split(", (?![0-9])")), "", List.of(rows));
    }

    public TestTable with(String clauses) {
        return new TestTable(name, columns, ", " + clauses, rows);
    }

    public TestTable holding(List<Row> otherRows) {
        return new TestTable(name, columns, extra, otherRows);
    }

    /** The place of the column {@code ts}, or -1 if there is none. */
    int timeField() {
        return columns.stream().map(column -> column.split(" ")[0]).toList().indexOf("ts");
    }

    String schema() {
        return columns.stream().collect(Collectors.joining(", "));
    }
}
