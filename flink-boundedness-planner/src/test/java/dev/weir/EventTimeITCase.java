package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.report.OperatorReport;
import dev.weir.testing.DuckDb;
import dev.weir.testing.Session;
import dev.weir.testing.Shop;
import dev.weir.testing.TestTable;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.api.Schema;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A sliding join finds the event time however a table defines it, even if no column is selected.
 */
class EventTimeITCase {
    private static final List<TestTable> TABLES = Shop.tables(21, 200);
    private static final String JOIN = "SELECT o.v, p.v FROM o JOIN p ON o.id = p.id";
    private static final String IN_WINDOW = " AND ABS(epoch_ms(o.ts) - epoch_ms(p.ts)) <= 20000";

    private final Session session =
            new Session()
                    .set("weir.late-rows", "fail")
                    .set("weir.fallback.window", "20 s")
                    .set("table.local-time-zone", "Asia/Kolkata");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "t AS ts + INTERVAL '1' HOUR, WATERMARK FOR t AS t - INTERVAL '5' SECOND",
                "t AS CAST(ts AS TIMESTAMP_LTZ(3)), WATERMARK FOR t AS t - INTERVAL '5' SECOND",
                "pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"
            })
    void computedColumns(String clauses) throws Exception {
        TABLES.forEach(table -> session.create(table.with(clauses)));
        verify(JOIN, JOIN + IN_WINDOW);
    }

    @Test
    void viewsThatHideTheTime() throws Exception {
        session.create(TABLES)
                .execute(
                        "CREATE VIEW both_ AS SELECT id, v FROM p WHERE v > 0 UNION ALL SELECT id,"
                                + " v + 1 FROM s");
        verify(
                "SELECT o.v, b.v FROM o JOIN both_ b ON o.id = b.id",
                "SELECT o.v, p.v FROM o JOIN (SELECT id, v, ts FROM p WHERE v > 0 UNION ALL SELECT"
                        + " id, v + 1, ts FROM s) p ON o.id = p.id"
                        + IN_WINDOW);
    }

    @Test
    void dataStreams() throws Exception {
        for (TestTable table : TABLES) {
            session.environment()
                    .createTemporaryView(
                            table.name(),
                            session.streams()
                                    .fromData(
                                            table.rows(),
                                            Types.ROW_NAMED(
                                                    new String[] {
                                                        "id", "k", "v", "seq", "ts", "due"
                                                    },
                                                    Types.INT,
                                                    Types.INT,
                                                    Types.LONG,
                                                    Types.LONG,
                                                    Types.LOCAL_DATE_TIME,
                                                    Types.LOCAL_DATE_TIME)),
                            Schema.newBuilder()
                                    .columnByExpression("t", "CAST(ts AS TIMESTAMP(3))")
                                    .watermark("t", "t - INTERVAL '5' SECOND")
                                    .build());
        }
        verify(JOIN, JOIN + IN_WINDOW);
    }

    @Test
    void primaryKeysOnASemiJoin() throws Exception {
        session.create(
                        TABLES.get(0)
                                .with(
                                        "WATERMARK FOR ts AS ts - INTERVAL '5' SECOND, PRIMARY KEY"
                                                + " (id) NOT ENFORCED"))
                .create(TABLES.get(1));
        String exists =
                "SELECT o.id, o.v FROM o WHERE EXISTS (SELECT 1 FROM p WHERE p.id = o.id AND p.ts"
                        + " BETWEEN o.ts AND o.due)";
        verify(exists, exists);
    }

    /** Neither condition implies the plain band that it looks like. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "DECIMAL(10, 2) | 9.50 | 0 | CAST((a.m - b.m) / 10 AS INT) = 0",
                "DECIMAL(38, 10) | 0.0000000006 | 1.0000000010 | b.m BETWEEN a.m - 1 AND a.m + 1"
            })
    void roundedDecimalsLoseNoMatch(
            String type, BigDecimal left, BigDecimal right, String condition) throws Exception {
        LocalDateTime noon = LocalDateTime.of(2024, 1, 1, 12, 0);
        String columns = "m " + type + ", ts TIMESTAMP(3)";
        session.create(
                        TestTable.of("a", columns, Row.of(left, noon))
                                .with("WATERMARK FOR ts AS ts"))
                .create(
                        TestTable.of("b", columns, Row.of(right, noon))
                                .with("WATERMARK FOR ts AS ts"));
        String query =
                "SELECT a.m, b.m FROM a JOIN b ON b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' HOUR"
                        + " AND "
                        + condition;
        assertThat(session.explain(query)).contains("SlidingJoin");
        assertThat(session.run(query).rows()).hasSize(1);
    }

    private void verify(String query, String forDuckDb) throws Exception {
        assertThat(session.check(query).operators())
                .extracting(OperatorReport::operator)
                .containsExactly("SlidingJoin");
        try (DuckDb oracle = new DuckDb(TABLES)) {
            assertThat(session.run(query).rows())
                    .isNotEmpty()
                    .isEqualTo(oracle.answer(forDuckDb).rows());
        }
    }
}
