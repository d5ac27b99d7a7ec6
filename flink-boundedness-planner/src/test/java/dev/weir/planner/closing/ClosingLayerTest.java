package dev.weir.planner.closing;

import static dev.weir.testing.Harnesses.flushed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.runtime.fold.Folding;
import dev.weir.testing.Harnesses;
import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFinalizer;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drives planned operators row by row, with the records that the Calcs below would send. */
class ClosingLayerTest {
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final String OPTION = "weir.keys.order.lifetime";
    private static final String TOTALS = "SELECT id, COUNT(*) FROM a GROUP BY id";
    private static final String TOP =
            "SELECT id, v FROM (SELECT id, v, ROW_NUMBER() OVER (PARTITION BY id ORDER BY v) AS r"
                    + " FROM a) WHERE r <= 2";

    @Test
    void keyThatNeverEndsIsNoticed() throws Exception {
        try (var harness = open(lifetime("10 s"), TOTALS, null)) {
            harness.processElement(at(7L, 5_000));
            harness.processElement(at(7L, 15_000));

            assertThatThrownBy(() -> harness.processElement(at(7L, 17_000)))
                    .hasMessageContainingAll(OPTION, "a.id = 7", "'12 s' would have been enough");
            assertThatThrownBy(() -> harness.processElement(at(7L, 4_999)))
                    .hasMessageContaining(OPTION);
            assertThat(countsIn(harness)).containsExactly(1L, 1L, 2L);
        }
    }

    @Test
    void lifetimeCountsFromTheEarliestRow() throws Exception {
        try (var harness = open(lifetime("10 s"), TOTALS, null)) {
            harness.processElement(at(7L, 9_000));
            harness.processElement(at(7L, 5_000));
            harness.processWatermark(15_000);
            harness.processElement(at(7L, 15_000));
            harness.processWatermark(15_001);

            assertThatThrownBy(() -> harness.processElement(at(7L, 15_001)))
                    .hasMessageContaining(OPTION);
            assertThatThrownBy(() -> harness.processElement(at(7L, 6_000)))
                    .hasMessageContainingAll(OPTION, "behind the watermark");
        }
    }

    @Test
    void lateRowOfAnOpenOrNewKeyCounts() throws Exception {
        try (var harness = open(lifetime("10 s"), TOTALS, null)) {
            harness.processElement(at(7L, 95_000));
            harness.processWatermark(100_000);
            harness.processElement(at(7L, 96_000));
            harness.processElement(at(8L, 1_000));
            harness.processElement(at(8L, 2_000));

            assertThat(countsIn(harness)).containsExactly(1L, 1L, 2L, 1L, 1L, 2L);
        }
    }

    @Test
    void nullIdNeverCloses() throws Exception {
        try (var harness = open(lifetime("10 s"), TOTALS, null)) {
            harness.processElement(at(null, 0));
            harness.processWatermark(100_000);
            harness.processElement(at(null, 100_000));

            assertThat(countsIn(harness)).containsExactly(1L, 1L, 2L);
        }
    }

    @Test
    void restoreUnderALongerLifetimeEndsTheFailures() throws Exception {
        OperatorSubtaskState saved;
        try (var harness = open(lifetime("10 s"), TOTALS, null)) {
            harness.processElement(at(7L, 0));
            harness.processElement(at(8L, 15_000));
            harness.processWatermark(20_000);
            saved = harness.snapshot(1, 0);
        }
        try (var harness = open(lifetime("10 s"), TOTALS, saved)) {
            assertThatThrownBy(() -> harness.processElement(at(7L, 30_000)))
                    .hasMessageContaining(OPTION);
            assertThatThrownBy(() -> harness.processElement(at(7L, 1_000)))
                    .hasMessageContaining(OPTION);
        }
        try (var harness = open(lifetime("10 s").set("weir.on-violation", "drop"), TOTALS, saved)) {
            harness.processElement(at(7L, 30_000));
            assertThat(countsIn(harness)).isEmpty();
        }
        try (var harness = open(lifetime("1 min"), TOTALS, saved)) {
            harness.processElement(at(7L, 30_000));
            harness.processWatermark(70_000);
            harness.processElement(at(8L, 70_000));
            assertThat(countsIn(harness)).as("the open key alone goes on").containsExactly(1L, 2L);
        }
    }

    @Test
    void shorterOfTwoLifetimesClosesAKey() throws Exception {
        Session session =
                lifetime("1 h")
                        .set("weir.keys.name.columns", "a(name, v)")
                        .set("weir.keys.name.lifetime", "10 s");
        String query = "SELECT id, name, v, COUNT(*) FROM a GROUP BY id, name, v";
        try (var harness = open(session, query, null)) {
            harness.processElement(named(7, "x", 0));
            harness.processElement(named(7, null, 0));
            harness.processWatermark(20_000);
            harness.processElement(named(7, "y", 20_000));
            harness.processElement(named(7, null, 20_000));

            assertThatThrownBy(() -> harness.processElement(named(7, "x", 20_000)))
                    .hasMessageContainingAll("weir.keys.name.lifetime", "'x'");
            assertThatThrownBy(() -> harness.processElement(named(7, null, DAY)))
                    .hasMessageContaining(OPTION);
        }
    }

    @Test
    void rankTakesItsTimeFromAStampAndEmitsNone() throws Exception {
        try (var harness = open(lifetime("10 s"), TOP, null)) {
            harness.processElement(GenericRowData.of(7L, 1), 5_000);
            harness.processWatermark(15_001);

            assertThat(harness.getRecordOutput()).singleElement().matches(r -> !r.hasTimestamp());
            assertThatThrownBy(() -> harness.processElement(GenericRowData.of(7L, 0), 16_000))
                    .hasMessageContaining(OPTION);
        }
    }

    @Test
    void changesFromBelowRenewTheDeadline() throws Exception {
        String query =
                "SELECT id, SUM(n) FROM (SELECT id, v, COUNT(*) AS n FROM a GROUP BY id, v)"
                        + " GROUP BY id";
        try (var harness = open(lifetime("10 s"), query, null)) {
            harness.processElement(GenericRowData.of(7L, 1L), 0);
            harness.processElement(GenericRowData.ofKind(RowKind.UPDATE_BEFORE, 7L, 1L), 9_000);
            harness.processWatermark(12_000);
            harness.processElement(GenericRowData.ofKind(RowKind.UPDATE_AFTER, 7L, 2L), 9_000);

            assertThat(countsIn(harness)).endsWith(2L);
        }
    }

    @Test
    void burstOfEvictionsLetsRowsAndBarriersPass() throws Exception {
        String query = "SELECT CAST(ts AS DATE), v, COUNT(*) FROM a GROUP BY CAST(ts AS DATE), v";
        Session unfolded =
                session().set("weir.late-rows", "fail").set("weir.flush-interval", "0 ms");
        try (var harness = open(unfolded, query, null)) {
            for (int v = 0; v < 10_000; v++) {
                harness.processElement(GenericRowData.of(3, v), 0);
            }
            harness.processWatermark(4 * DAY);

            assertThat(flushed(harness).numKeyedStateEntries(VoidNamespace.INSTANCE))
                    .isBetween(5_000, 9_999);
            assertThatThrownBy(() -> harness.processElement(GenericRowData.of(3, 9_999), 0))
                    .hasMessageContaining("late");
            harness.setProcessingTime(1);
            harness.setProcessingTime(2);
            assertThat(flushed(harness).numKeyedStateEntries()).isZero();
        }
    }

    @Test
    void barrierBehindAWatermarkSavesNoClosedKeys() throws Exception {
        try (var harness = open(lifetime("1 s").set("weir.flush-interval", "0 ms"), TOTALS, null)) {
            for (long id = 0; id < 5_000; id++) {
                harness.processElement(at(id, 0));
            }
            harness.processWatermark(2_000);
            harness.prepareSnapshotPreBarrier(1);

            assertThat(flushed(harness).numKeyedStateEntries(VoidNamespace.INSTANCE)).isZero();
        }
    }

    @Test
    void tieDoesNotEnterASnapshotThatIsStillBeingWritten() throws Exception {
        OperatorSubtaskState saved;
        try (var harness = Harnesses.of(lifetime("10 s"), TOP, "ClosingAggregate")) {
            harness.getExecutionConfig()
                    .setGlobalJobParameters(Configuration.fromMap(Map.of(Folding.ALWAYS, "true")));
            harness.open();
            for (int v : List.of(1, 5)) {
                harness.processElement(GenericRowData.of(7L, v), 0);
                harness.prepareSnapshotPreBarrier(v);
            }
            var pending =
                    harness.getOperator()
                            .snapshotState(
                                    5,
                                    0,
                                    CheckpointOptions.forCheckpointWithDefaultLocation(),
                                    new MemCheckpointStreamFactory(1 << 20));
            harness.processElement(GenericRowData.of(7L, 1), 0);
            harness.prepareSnapshotPreBarrier(6);
            saved = OperatorSnapshotFinalizer.create(pending).getJobManagerOwnedState();
        }
        try (var harness = open(lifetime("10 s"), TOP, saved)) {
            for (int v : List.of(1, 0, 0, 0)) {
                harness.processElement(GenericRowData.of(7L, v), 0);
            }

            assertThat(harness.extractOutputValues())
                    .extracting(row -> row.getRowKind().shortString() + row.getInt(1))
                    .containsExactly("-D5", "+I1", "-D1", "+I0", "-D1", "+I0");
        }
    }

    @Test
    void evictionKeepsUpWithLargeBatches() throws Exception {
        int size = 10_000;
        Session batched =
                lifetime("1 s")
                        .setAll(KeyedQueries.UNSPLIT_BATCHES)
                        .set("table.exec.mini-batch.size", String.valueOf(size));
        try (var harness = open(batched, TOTALS, null)) {
            for (long id = 0; id < 10 * size; id++) {
                harness.processElement(at(id, id));
                if (id % 1_000 == 0) {
                    harness.processWatermark(id);
                }
            }

            assertThat(harness.extractOutputValues()).hasSize(10 * size);
            assertThat(flushed(harness).numKeyedStateEntries(VoidNamespace.INSTANCE))
                    .isLessThan(2 * size);
        }
    }

    @Test
    void groupOfABatchOutlastsItsKeysStayInTheCache() throws Exception {
        int ids = 500;
        Session batched =
                lifetime("10 s")
                        .setAll(KeyedQueries.UNSPLIT_BATCHES)
                        .set("table.exec.mini-batch.size", String.valueOf(3 * ids));
        var harness = Harnesses.of(batched, TOTALS, "ClosingAggregate");
        harness.getEnvironment().getJobConfiguration().setString("weir.cache.memory", "32 kb");
        try (harness) {
            harness.open();
            for (long row = 0; row < 6 * ids; row++) {
                harness.processElement(at(row % ids, row));
                if (row == 4 * ids) {
                    assertThat(harness.numKeyedStateEntries(VoidNamespace.INSTANCE))
                            .as("pushed out")
                            .isPositive();
                }
            }

            List<Long> counts = countsIn(harness);
            assertThat(counts.subList(0, ids)).containsOnly(3L);
            assertThat(counts).filteredOn(count -> count != 3).hasSize(ids).containsOnly(6L);
        }
    }

    @Test
    void keyOutlastsTheOperatorsTimerInProcessingTime() throws Exception {
        String query =
                """
                SELECT * FROM (SELECT id, v, pt FROM a) MATCH_RECOGNIZE (PARTITION BY id
                ORDER BY pt, v MEASURES H.v AS high PATTERN (L H) DEFINE H AS H.v > L.v)
                """;
        try (var harness = Harnesses.of(lifetime("10 s"), query, "Match")) {
            harness.open();
            harness.processElement(GenericRowData.of(7L, 2, null), 0);
            harness.processElement(GenericRowData.of(7L, 1, null), 0);
            harness.processWatermark(20_000);
            harness.setProcessingTime(1);
            harness.processWatermark(20_001);

            assertThat(harness.extractOutputValues())
                    .singleElement()
                    .matches(r -> r.getInt(1) == 2);
            assertThat(flushed(harness).numKeyedStateEntries()).isZero();
        }
    }

    @Test
    void wallClockTravelsBehindTheRows() throws Exception {
        String query = "SELECT CAST(pt AS DATE), COUNT(*) FROM a GROUP BY CAST(pt AS DATE)";
        Session session = session().set("weir.late-rows", "fail");
        try (var calc = Harnesses.before(session, query, "ClosingAggregate");
                var totals = open(session, query, null)) {
            calc.open();
            calc.processWatermark(9 * DAY);
            calc.processElement(new GenericRowData(5), 0);
            calc.setProcessingTime(1_000);
            calc.setProcessingTime(5_000);
            assertThat(calc.getOutput()).first().isInstanceOf(StreamRecord.class);
            assertThat(calc.getOutput()).last().isEqualTo(new Watermark(3_000));

            totals.setProcessingTime(9 * DAY);
            totals.processElement(GenericRowData.of(0), 0);
            totals.processElement(GenericRowData.of(0), 0);
            assertThat(countsIn(totals)).as("rows that were held up").endsWith(2L);
            totals.processWatermark(DAY);
            assertThat(flushed(totals).numKeyedStateEntries()).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void sinkSharesAResultButNotItsStamps(boolean comesFirst) {
        Session session = lifetime("10 s").execute("CREATE VIEW t AS " + TOTALS);
        for (String sink : List.of("plain", "joined")) {
            session.create(TestTable.of(sink, "id BIGINT, n BIGINT"), "'changes' = 'retract'");
        }
        List<String> inserts =
                List.of("plain SELECT * FROM t", "joined SELECT t.* FROM t JOIN a ON a.id = t.id");
        StatementSet set = session.environment().createStatementSet();
        set.addInsertSql("INSERT INTO " + inserts.get(comesFirst ? 0 : 1));
        set.addInsertSql("INSERT INTO " + inserts.get(comesFirst ? 1 : 0));

        assertThat(set.explain().split("Optimized Execution Plan")[1])
                .containsOnlyOnce("ClosingAggregate")
                .containsPattern("default_database.plain.*\\n\\+- Calc");
        assertThat(session.explain("INSERT INTO " + inserts.get(0)))
                .containsPattern("default_database.plain.*\\n\\+- ClosingAggregate");
    }

    private static StreamRecord<RowData> at(Long id, long time) {
        return new StreamRecord<>(GenericRowData.of(id, TimestampData.fromEpochMillis(time)));
    }

    private static StreamRecord<RowData> named(long id, String name, long time) {
        return new StreamRecord<>(
                GenericRowData.of(
                        id, StringData.fromString(name), 1, TimestampData.fromEpochMillis(time)));
    }

    private static List<Long> countsIn(OneInputStreamOperatorTestHarness<?, RowData> harness) {
        return harness.extractOutputValues().stream().map(row -> row.getLong(1)).toList();
    }

    private static Session session() {
        return new Session()
                .create(
                        TestTable.of("a", "id BIGINT, name STRING, v INT, ts TIMESTAMP(3)")
                                .with("pt AS PROCTIME(), WATERMARK FOR ts AS ts"));
    }

    private static Session lifetime(String span) {
        return session().set("weir.keys.order.columns", "a.id").set(OPTION, span);
    }

    private static KeyedOneInputStreamOperatorTestHarness<RowData, RowData, RowData> open(
            Session session, String query, OperatorSubtaskState saved) throws Exception {
        var harness = Harnesses.of(session, query, "ClosingAggregate");
        if (saved != null) {
            harness.initializeState(saved);
        }
        harness.open();
        return harness;
    }
}
