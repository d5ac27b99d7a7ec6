package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What production does to watermarks, for each operator that evicts by them. */
class ClockITCase {
    private static final LocalDateTime START = LocalDateTime.of(2024, 1, 1, 0, 0);
    private static final LocalDateTime FUTURE = START.plusYears(70);
    private static final String BAND =
            " s.k = t.k AND t.ts BETWEEN s.ts - INTERVAL '30' MINUTE AND s.ts + INTERVAL '30'"
                    + " MINUTE";
    private static final String INNER = "SELECT s.id, t.id FROM s JOIN t ON" + BAND;
    private static final String FULL = "SELECT s.id, t.id FROM s FULL JOIN t ON" + BAND;
    private static final String ANTI =
            "SELECT id FROM s WHERE NOT EXISTS (SELECT 1 FROM t WHERE" + BAND + ")";
    private static final String DAYS = "SELECT COUNT(*), SUM(id) FROM s GROUP BY CAST(ts AS DATE)";
    private static final String OVER =
            "SELECT id, COUNT(*) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '30' MINUTE"
                    + " PRECEDING) FROM s";
    private static final List<String> ALL = List.of(INNER, FULL, ANTI, DAYS, OVER);

    private final Session session =
            new Session()
                    .set("weir.late-rows", "fail")
                    .set("parallelism.default", "2")
                    // A query that is planned anew in one session would get the next number.
                    .set("table.exec.uid.generation", "DISABLED");
    private final SteppedJob job = new SteppedJob(session, table("s"), table("t"));
    private final Map<String, List<Row>> sent =
            Map.of("s", new ArrayList<>(), "t", new ArrayList<>());
    private final Map<String, PlannedQuery> queries = new LinkedHashMap<>();

    @AfterEach
    void stop() throws Exception {
        job.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRowFromTheFutureCostsNothing(boolean restarts) throws Exception {
        start(ALL).inStep(0, 20);
        send("s", List.of(Row.of(-1, 0, FUTURE)));
        if (restarts) {
            job.restore(job.savepoint());
        }
        inStep(20, 120).job.settle();
        if (restarts) {
            assertThat(queries.get(INNER).metric("entriesHeld")).isLessThan(80);
        }
        finishEqualToDuckDb();
    }

    @Test
    void aFinishedInputBesideAnIdleOneIsNotTheEnd() throws Exception {
        start(
                List.of(
                        INNER,
                        FULL,
                        ANTI,
                        DAYS.replace(
                                "FROM s", "FROM (SELECT * FROM s UNION ALL SELECT * FROM t) u")));
        send("s", rows(0, 10));
        job.watermark("t", START).idle("t").settle().end("s");
        job.checkpoint();
        send("t", rows(10, 60));
        finishEqualToDuckDb();
    }

    @Test
    void theGreatestWatermarkAloneEndsNothing() throws Exception {
        start(ALL).inStep(0, 10);
        job.watermark("s", Long.MAX_VALUE).watermark("t", Long.MAX_VALUE).settle();
        inStep(10, 20).finishEqualToDuckDb();
    }

    @Test
    void rowsReplayedFromAnAtLeastOnceCheckpointFailNothingAndInventNothing() throws Exception {
        session.set("execution.checkpointing.mode", "AT_LEAST_ONCE");
        start(ALL).inStep(0, 100);
        job.restore(job.savepoint());
        // Such a checkpoint can hold rows and watermarks from behind its barrier.
        job.send("s", rows(5, 6).get(0)).settle();
        inStep(100, 110).job.finish();

        assertThat(queries.get(ANTI).answer().rows()).isEmpty();
        assertThat(queries.get(FULL).answer().rows().keySet()).noneMatch(r -> r.contains("null"));
        assertThat(queries.get(ANTI).metric("numLateRows")).isOne();
        assertThat(queries.get(OVER).metric("numLateRows")).isOne();
    }

    @Test
    void aRowBehindTheWatermarkOfTheLastRunStillFailsTheJob() throws Exception {
        start(List.of(FULL)).inStep(0, 100);
        job.restore(job.savepoint());
        assertThatThrownBy(() -> job.send("s", rows(5, 6).get(0)).finish())
                .hasStackTraceContaining("which the watermark had passed before the restore");
    }

    @Test
    void overFailsOnALateRowUnlessLatenessAllowsIt() throws Exception {
        session.set("weir.allowed-lateness", "10 min");
        start(List.of(OVER));
        send("s", rows(0, 30));
        job.settle();
        send("s", List.of(Row.of(100, 1, START.plusMinutes(20))));
        job.settle();
        assertThatThrownBy(() -> job.send("s", rows(4, 5).get(0)).finish())
                .hasStackTraceContaining("which its OVER window has passed");
    }

    @Test
    void overStaysActiveWhileItsRowsWaitOutTheLateness() throws Exception {
        session.set("weir.allowed-lateness", "1 h");
        start(
                List.of(
                        "SELECT s.n, t.id FROM (SELECT k, ts, COUNT(*) OVER (PARTITION BY k ORDER"
                                + " BY ts ROWS 2 PRECEDING) AS n FROM s) s JOIN t ON"
                                + BAND));
        inStep(0, 10).job.idle("s").settle().watermark("t", START.plusHours(5)).settle();
        finishEqualToDuckDb();
    }

    @Test
    void topOneFollowsAnAggregateAboveAJoinThatOnlyInserts() throws Exception {
        start(
                List.of(
                        "SELECT k, n, total FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY n DESC, k)"
                                + " AS place FROM (SELECT k, MAX(MOD(id, 2)) AS n, SUM(id) AS total"
                                + " FROM s WHERE NOT EXISTS (SELECT 1 FROM t WHERE"
                                + BAND
                                + ") GROUP BY k) g) u WHERE place = 1"));
        send("s", rows(0, 30));
        finishEqualToDuckDb();
    }

    @Test
    void overDropsALateRowWhosePartitionHasExpired() throws Exception {
        session.set("weir.late-rows", "keep");
        start(List.of(OVER));
        job.send("s", Row.of(1, 0, START)).watermark("s", START.plusHours(2)).settle();
        job.send("s", Row.of(2, 0, START.plusMinutes(1)), Row.of(3, 0, START.plusHours(1)))
                .finish();
        assertThat(queries.get(OVER).answer().rows()).isEqualTo(Map.of("1|1", 1, "3|1", 1));
        assertThat(queries.get(OVER).metric("numLateRows")).isOne();
        assertThat(queries.get(OVER).metric("numLateRecordsDropped")).isOne();
    }

    @Test
    void aRowWithoutEventTimeIsCountedWhereAWindowWouldLoseIt() throws Exception {
        session.set("weir.late-rows", "keep").set("weir.fallback.window", "1 h");
        start(List.of("SELECT s.id, t.id FROM s JOIN t ON s.id = t.id"));
        send("s", List.of(Row.of(1, 0, START), Row.of(2, 0, null)));
        job.settle();
        send("t", rows(1, 3));
        job.finish();
        PlannedQuery query = queries.values().iterator().next();
        assertThat(query.answer().rows()).isEqualTo(Map.of("1|1", 1, "2|2", 1));
        assertThat(query.metric("numLateRows")).isOne();
    }

    @Test
    void aRowWithoutEventTimeIsNotLateWhereTheQueryRulesItsPartnersOut() throws Exception {
        start(List.of(INNER, FULL, ANTI, DAYS)).inStep(0, 5);
        send("s", List.of(Row.of(9, 1, null)));
        finishEqualToDuckDb();
    }

    @ParameterizedTest(name = "{0} from {1} to {2} on {3}")
    @CsvSource({
        "weir.tables.t.references.s.max-after, 10 min, 3 h, rocksdb",
        "weir.tables.t.references.s.max-after, 9 d, 3 h, hashmap",
        "weir.fallback.window, 10 min, 3 h, hashmap",
        "weir.fallback.window, 9 d, 3 h, rocksdb"
    })
    void aJoinRestoresUnderAnotherSpan(String option, String before, String after, String backend)
            throws Exception {
        if (option.contains("references")) {
            session.set("weir.tables.s.unique", "id")
                    .set("weir.tables.t.references.s.columns", "id")
                    .set("weir.tables.t.references.s.max-before", "0 s");
        }
        session.set("state.backend.type", backend).set(option, before);
        start(List.of("SELECT s.id, t.id FROM s JOIN t ON s.id = t.id"));
        send("s", rows(0, 100));
        String savepoint = job.savepoint();

        session.set(option, after);
        job.replan().restore(savepoint).watermark("s", START.plusHours(2));
        job.watermark("t", START.plusHours(2)).settle();
        send("t", List.of(Row.of(7, 0, START.plusMinutes(150))));
        job.watermark("s", START.plusHours(9)).watermark("t", START.plusHours(9)).settle();
        assertThat(queries.values().iterator().next().metric("entriesHeld")).isZero();
        finishEqualToDuckDb();
    }

    @ParameterizedTest
    @CsvSource({"10 min, rocksdb", "9 d, hashmap"})
    void groupsRestoreUnderAnotherSpan(String before, String backend) throws Exception {
        String option = "weir.tables.s.fields.id.clustered-within";
        session.set("state.backend.type", backend).set(option, before);
        start(List.of("SELECT id, COUNT(*) FROM s WHERE id IS NOT NULL GROUP BY id"));
        send("s", rows(0, 10));
        String savepoint = job.savepoint();

        session.set(option, "3 h");
        job.replan().restore(savepoint).watermark("s", START.plusHours(2)).settle();
        send("s", List.of(Row.of(7, 0, START.plusMinutes(150))));
        job.watermark("s", START.plusHours(9)).settle();
        assertThat(queries.values().iterator().next().metric("entriesHeld")).isZero();
        finishEqualToDuckDb();
    }

    private ClockITCase start(List<String> texts) throws Exception {
        for (String text : texts) {
            queries.put(text, job.add(text));
            assertThat(queries.get(text).operators()).as(text).isNotEmpty();
        }
        job.start();
        return this;
    }

    private ClockITCase inStep(int from, int to) throws Exception {
        send("s", rows(from, to));
        send("t", rows(from, to));
        return this;
    }

    private void send(String table, List<Row> rows) throws Exception {
        sent.get(table).addAll(rows);
        job.send(table, rows, 2, Duration.ofSeconds(5));
    }

    private void finishEqualToDuckDb() throws Exception {
        job.finish();
        List<TestTable> tables =
                Stream.of("s", "t").map(name -> table(name).holding(sent.get(name))).toList();
        try (DuckDb oracle = new DuckDb(tables)) {
            for (var query : queries.entrySet()) {
                String text = query.getKey();
                assertThat(query.getValue().answer().rows())
                        .as(text)
                        .isEqualTo(oracle.answer(text).rows());
                assertThat(query.getValue().metric("numLateRows")).as(text).isZero();
            }
        }
    }

    /** One a minute. */
    private static List<Row> rows(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(i -> Row.of(i, i % 3, START.plusMinutes(i)))
                .toList();
    }

    private static TestTable table(String name) {
        return TestTable.of(name, "id INT, k INT, ts TIMESTAMP(3)").with("WATERMARK FOR ts AS ts");
    }
}
