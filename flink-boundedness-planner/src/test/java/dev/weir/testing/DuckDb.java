package dev.weir.testing;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.flink.types.Row;

/** The independent oracle. */
public final class DuckDb implements AutoCloseable {
    private final Connection connection;

    public DuckDb(List<TestTable> tables) throws SQLException {
        connection = DriverManager.getConnection("jdbc:duckdb:");
        try (Statement statement = connection.createStatement()) {
            statement.execute(
                    "SET integer_division = true; SET autoinstall_known_extensions = false");
            for (TestTable table : tables) {
                // DuckDB has no time type with a precision, and its default one is fine enough.
                statement.execute(
                        "CREATE TABLE "
                                + table.name()
                                + " ("
                                + table.schema().replaceAll("(TIME(STAMP)?)\\(\\d\\)", "$1")
                                + ")");
                insert(table);
            }
        }
    }

    private void insert(TestTable table) throws SQLException {
        String marks = String.join(", ", Collections.nCopies(table.columns().size(), "?"));
        try (PreparedStatement insert =
                connection.prepareStatement(
                        "INSERT INTO " + table.name() + " VALUES (" + marks + ")")) {
            for (Row row : table.rows()) {
                for (int field = 0; field < row.getArity(); field++) {
                    Object value = row.getField(field);
                    insert.setObject(
                            field + 1,
                            value instanceof Temporal
                                    ? value.toString()
                                            .replaceAll("(^|T)(\\d\\d:\\d\\d)$", "$1$2:00")
                                    : value);
                }
                insert.addBatch();
            }
            insert.executeBatch();
        }
    }

    public void execute(String statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(statements);
        }
    }

    public Answer answer(String query) throws SQLException {
        Answer answer = new Answer();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            while (rows.next()) {
                List<Object> fields = new ArrayList<>();
                for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                    fields.add(rows.getObject(column));
                }
                answer.add(fields, 1);
            }
        }
        return answer;
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
