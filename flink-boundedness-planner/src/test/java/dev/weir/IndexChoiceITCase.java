package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.time.LocalDateTime;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** In a backfill of one hot key, a row is tested only against the narrowest of its bands. */
class IndexChoiceITCase {
    private static final int ROWS = 400;
    private static final String NARROW_TIME = "b.ts > a.ts AND b.ts < a.ts + INTERVAL '3' SECOND";
    private static final List<String> CONDITIONS =
            List.of(
                    NARROW_TIME + " AND b.id BETWEEN a.id - 9999 AND a.id + 9999",
                    "b.id > a.id AND b.id < a.id + 3 AND b.ts BETWEEN a.ts - INTERVAL '1' DAY AND"
                            + " a.ts + INTERVAL '1' DAY",
                    NARROW_TIME,
                    "b.id > a.id AND b.id < a.id + 3 AND b.ts >= a.ts");

    private static final AtomicIntegerArray TESTED = new AtomicIntegerArray(CONDITIONS.size());

    /** Counts the pairs that reach a join's condition. */
    public static final class Tested extends ScalarFunction {
        public boolean eval(Integer query, Integer left, Integer right) {
            TESTED.incrementAndGet(query);
            return true;
        }
    }

    @Test
    void noBandAndNoDeclarationMakesAJoinQuadratic() throws Exception {
        LocalDateTime start = LocalDateTime.of(2024, 1, 1, 0, 0);
        List<Row> rows =
                IntStream.range(0, ROWS).mapToObj(i -> Row.of(i, 7, start.plusSeconds(i))).toList();
        List<TestTable> tables =
                Stream.of("a", "b")
                        .map(name -> TestTable.of(name, "id INT, k INT, ts TIMESTAMP(3)"))
                        .map(table -> table.with("WATERMARK FOR ts AS ts").holding(rows))
                        .toList();
        Session session =
                new Session()
                        .set("weir.late-rows", "fail")
                        .set("weir.tables.b.fields.k.clustered-within", "1 d");
        session.environment().createTemporarySystemFunction("TESTED", Tested.class);
        String query = "SELECT a.id, b.id FROM a JOIN b ON a.k = b.k AND %s AND %s";
        try (SteppedJob job = new SteppedJob(session, tables.get(0), tables.get(1));
                DuckDb oracle = new DuckDb(tables)) {
            List<PlannedQuery> queries =
                    IntStream.range(0, CONDITIONS.size())
                            .mapToObj(
                                    i ->
                                            query.formatted(
                                                    "TESTED(" + i + ", a.id, b.id)",
                                                    CONDITIONS.get(i)))
                            .map(job::add)
                            .toList();
            Row[] all = rows.toArray(Row[]::new);
            job.start().send("a", all).settle().send("b", all).finish();
            for (int i = 0; i < queries.size(); i++) {
                assertThat(queries.get(i).answer().rows())
                        .isEqualTo(
                                oracle.answer(query.formatted("TRUE", CONDITIONS.get(i))).rows());
                // The ends of a strict band are tested too, which shows that the count comes first.
                assertThat(TESTED.get(i)).as(CONDITIONS.get(i)).isBetween(3 * ROWS, 20 * ROWS);
            }
        }
    }
}
