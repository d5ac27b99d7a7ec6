package dev.weir;

import dev.weir.testing.TestTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

class SynopsisJoinITCase extends OperatorContract {
    @Override
    String operator() {
        return "SynopsisJoin";
    }

    @Override
    List<TestTable> tables() {
        Random random = new Random(7);
        return Stream.of("s", "t", "u")
                .map(
                        name ->
                                TestTable.of(name, "k INT, a BIGINT, b BIGINT, c STRING")
                                        .holding(
                                                IntStream.range(0, 600)
                                                        .mapToObj(i -> row(random))
                                                        .toList()))
                .toList();
    }

    /**
     * Few keys, so that all soon have a row. Only the first rows share one across the tables, which
     * keeps the number of results linear.
     */
    @Override
    List<TestTable> tables(int size) {
        Random random = new Random(7);
        List<TestTable> tables = new ArrayList<>();
        for (TestTable table : tables()) {
            List<Row> rows = new ArrayList<>();
            for (int i = 0; i < size; i++) {
                Row row = row(random);
                row.setField(0, i < 5 ? 20 : tables.size() + 60 * random.nextInt(4));
                row.setField(3, "c" + random.nextInt(3));
                rows.add(row);
            }
            tables.add(table.holding(rows));
        }
        return tables;
    }

    private static Row row(Random random) {
        return Row.of(
                random.nextInt(20) == 0 ? null : random.nextInt(250),
                (long) random.nextInt(-1_000, 1_000),
                random.nextInt(20) == 0 ? null : (long) random.nextInt(-1_000, 1_000),
                "c" + random.nextInt(12));
    }

    @Override
    List<Case> cases() {
        return List.of(
                new Case(
                        "duplicates",
                        "",
                        "SELECT s.k FROM s, t WHERE s.k = t.k AND s.k > 10 AND t.k < 200"),
                new Case(
                        "one extreme",
                        "",
                        "SELECT DISTINCT s.k FROM s, t WHERE s.a > t.a + 1500 AND s.k BETWEEN 0 AND"
                                + " 199"),
                new Case(
                        "two extremes and a second pass",
                        "",
                        "SELECT DISTINCT s.c, t.c FROM s, t WHERE s.k = t.k AND s.k BETWEEN 0 AND"
                            + " 99 AND s.a < t.a AND s.a < t.b AND s.b < t.a AND s.b < t.b AND s.c"
                            + " IN ('c0', 'c1', 'c2', 'c3', 'c4', 'c5') AND t.c IN ('c0', 'c1',"
                            + " 'c2', 'c3', 'c4', 'c5')"),
                new Case(
                        "chain of three",
                        "",
                        "SELECT s.k, u.c FROM s, t, u WHERE s.k = t.k AND t.c = u.c AND u.k < 9 AND"
                                + " s.k BETWEEN 0 AND 99 AND u.c IN ('c1', 'c2')"),
                new Case(
                        "exists",
                        "",
                        "SELECT s.k FROM s WHERE s.k BETWEEN 0 AND 199 AND EXISTS (SELECT 1 FROM t"
                                + " WHERE t.c = s.c AND t.k > s.k + 120) AND s.c IN ('c1', 'c2',"
                                + " 'c3')"),
                new Case(
                        "aggregates per key",
                        "",
                        "SELECT s.c, COUNT(*), SUM(s.a * t.b), MAX(t.a) FROM s JOIN t ON s.k = t.k"
                                + " GROUP BY s.c"),
                new Case(
                        "declared count",
                        "SET 'weir.tables.s.fields.c.max-distinct' = '12'; SET"
                                + " 'weir.tables.t.fields.c.max-distinct' = '12';",
                        "SELECT s.c, MIN(s.a) FROM s JOIN t ON s.c = t.c AND s.a < t.b GROUP BY"
                                + " s.c"));
    }
}
