package dev.weir.random;

import dev.weir.testing.Answer;
import dev.weir.testing.DuckDb;
import dev.weir.testing.TestTable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;

/**
 * DuckDB on the rows that no counter reports as dropped. A counter does not say which rows those
 * are, so an answer is right if leaving out exactly that many of the delayed rows gives it.
 */
final class Oracle implements AutoCloseable {
    private static final int ROWS_SHOWN = 8;

    private final List<Event> events;
    private final DuckDb duckDb;

    Oracle(RandomTables tables) throws SQLException {
        events = tables.events();
        List<TestTable> all = new ArrayList<>(List.of(tables.keyedTable()));
        RandomTables.STREAMS.forEach(name -> all.add(tables.streamForDuckDb(name)));
        duckDb = new DuckDb(all);
        // In Flink, NULL is the least value.
        duckDb.execute(
                "SET default_null_order = 'nulls_first_on_asc_last_on_desc'; SET threads = 1");
    }

    /** What is wrong with a query's changelog, if anything. */
    Optional<String> judge(RandomQuery query, List<Row> changes, long dropped) throws SQLException {
        Map<String, Integer> actual = rowsOf(changes);
        List<Integer> delayed =
                IntStream.range(0, events.size())
                        .filter(
                                at ->
                                        events.get(at).isDelayed()
                                                && query.reads(events.get(at).table()))
                        .boxed()
                        .toList();
        Map<String, Integer> closest = null;
        for (int subset = 0; subset < 1 << delayed.size(); subset++) {
            if (Integer.bitCount(subset) == dropped) {
                Map<String, Integer> surplus =
                        surplus(actual, answerWithout(query, delayed, subset));
                if (surplus.isEmpty()) {
                    return Optional.empty();
                }
                closest = closest == null || surplus.size() < closest.size() ? surplus : closest;
            }
        }
        String counted =
                "The counters report %d dropped rows, and %d were delayed. "
                        .formatted(dropped, delayed.size());
        return Optional.of(
                closest == null
                        ? counted
                        : counted
                                + "%d rows differ, with so many more copies than in DuckDB: %s"
                                        .formatted(
                                                closest.size(),
                                                closest.entrySet().stream()
                                                        .limit(ROWS_SHOWN)
                                                        .toList()));
    }

    @Override
    public void close() throws SQLException {
        duckDb.close();
    }

    private Map<String, Integer> answerWithout(RandomQuery query, List<Integer> delayed, int subset)
            throws SQLException {
        StringJoiner places = new StringJoiner(", ").add("-1");
        for (int bit = 0; bit < delayed.size(); bit++) {
            if ((subset >> bit & 1) == 1) {
                places.add(delayed.get(bit).toString());
            }
        }
        StringJoiner tables = new StringJoiner(", ", "WITH ", " ");
        for (String table : RandomTables.STREAMS) {
            tables.add(
                    "%s AS (SELECT %s FROM sent_%1$s WHERE place NOT IN (%s))"
                            .formatted(table, Event.COLUMNS, places));
        }
        return duckDb.answer(tables + query.forDuckDb()).rows();
    }

    private static Map<String, Integer> rowsOf(List<Row> changes) {
        Answer answer = new Answer();
        for (Row change : changes) {
            Row inUtc = Row.withPositions(change.getKind(), change.getArity());
            for (int field = 0; field < change.getArity(); field++) {
                Object value = change.getField(field);
                inUtc.setField(field, value instanceof Instant time ? Times.inUtc(time) : value);
            }
            answer.apply(inUtc);
        }
        return answer.rows();
    }

    private static Map<String, Integer> surplus(
            Map<String, Integer> actual, Map<String, Integer> expected) {
        Map<String, Integer> surplus = new TreeMap<>(actual);
        expected.forEach(
                (row, times) -> surplus.merge(row, -times, (a, b) -> a + b == 0 ? null : a + b));
        return surplus;
    }
}
