package dev.weir.relations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.api.LateRecords;
import dev.weir.api.Relation;
import dev.weir.api.StreamWindow;
import dev.weir.relations.Script.Event;
import dev.weir.testing.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The corners of relations, in examples that can be read. */
public class RelationEdgesITCase {
    private final ScriptedJob job = new ScriptedJob("hashmap", 2);

    /** A record that is no row. */
    public record Visit(String user, Integer page) {}

    @Test
    void onlyTheNetChangeAtAnInstantIsSeen() throws Exception {
        DataStream<Row> rows = play(row(1, 1), row(6, 1), row(8, 2), row(8, 3));
        Relation<Row> range = StreamWindow.of("range", rows).range(Duration.ofMillis(5));
        job.collect("range", range.changelog());
        job.collect(
                "rows",
                StreamWindow.of("rows", rows)
                        .breakTiesBy(row -> -(long) (int) row.getField(0))
                        .lastRows(1)
                        .changelog());
        job.tables().createTemporaryView("r", range.toTable(job.tables()));
        job.collect("count", query("SELECT COUNT(*) FROM r").changelog());

        Map<String, List<String>> outputs = job.run();
        assertThat(outputs.get("range"))
                .containsExactlyInAnyOrder(
                        "1 +I[1, 0, x]",
                        "8 +I[2, 0, x]",
                        "8 +I[3, 0, x]",
                        "11 -D[1, 0, x]",
                        "13 -D[2, 0, x]",
                        "13 -D[3, 0, x]");
        assertThat(outputs.get("rows"))
                .containsExactlyInAnyOrder("1 +I[1, 0, x]", "8 -D[1, 0, x]", "8 +I[2, 0, x]");
        assertThat(outputs.get("count"))
                .containsExactlyInAnyOrder(
                        "1 +I[1]",
                        "8 -D[1]",
                        "8 +I[3]",
                        "11 -D[3]",
                        "11 +I[2]",
                        "13 -D[2]",
                        "13 +I[0]");
    }

    @Test
    void tiesDoNotDependOnTheOrderOfArrival() throws Exception {
        Script script = Script.random(1, 200);
        for (int order = 0; order < 2; order++) {
            DataStream<Row> rows = job.play("rows" + order, script.shuffled(order));
            job.collect(
                    "" + order,
                    StreamWindow.of("last" + order, rows)
                            .parallelism(1 + order)
                            .lastRowsPerKey(row -> row.getFieldAs(2), Types.STRING, 2)
                            .changelog());
        }
        Map<String, List<String>> outputs = job.run();
        assertThat(outputs.get("0")).hasSizeGreaterThan(100).isEqualTo(outputs.get("1"));
    }

    @Test
    void anInstantCanHaveManyRows() throws Exception {
        DataStream<Row> rows =
                play(
                        IntStream.range(0, 2_000)
                                .mapToObj(i -> row(i / 1_000, i))
                                .toArray(Event[]::new));
        Relation<Row> last =
                StreamWindow.of("last", rows)
                        .breakTiesBy(row -> (long) (int) row.getField(0))
                        .lastRows(600);
        job.tables().createTemporaryView("r", last.toTable(job.tables()));
        job.collect("ends", query("SELECT COUNT(*), MIN(k), MAX(k) FROM r").istream());
        job.collect("all", last.rstream());

        Map<String, List<String>> outputs = job.run();
        assertThat(outputs.get("ends"))
                .containsExactly("0 +I[600, 400, 999]", "1 +I[600, 1400, 1999]");
        assertThat(outputs.get("all")).hasSize(1_200).doesNotHaveDuplicates();
    }

    @Test
    void recordsBecomeColumnsAndQueriesCanBeQueried() throws Exception {
        DataStream<Visit> visits =
                play(row(1, 7), row(2, 8))
                        .map(row -> new Visit("a,b", row.getFieldAs(0)), Types.POJO(Visit.class))
                        .uid("visits");
        Relation<Visit> now = StreamWindow.of("now", visits).now();
        job.tables().createTemporaryView("visits", now.toTable(job.tables()));
        Table words =
                job.tables()
                        .sqlQuery(
                                "SELECT page, word FROM visits CROSS JOIN UNNEST(SPLIT(`user`,"
                                        + " ',')) AS w (word)");
        job.tables()
                .createTemporaryView(
                        "words",
                        Relation.query("words", job.tables(), words).toTable(job.tables()));
        job.collect("sums", query("SELECT SUM(page), MAX(word) FROM words").rstream());
        job.collect("gone", now.dstream());

        Map<String, List<String>> outputs = job.run();
        assertThat(outputs.get("sums"))
                .containsExactly("1 +I[14, b]", "2 +I[16, b]", "3 +I[null, null]");
        assertThat(outputs.get("gone"))
                .containsExactly("2 Visit[user=a,b, page=7]", "3 Visit[user=a,b, page=8]");
    }

    @Test
    void plainSqlReadsAChangelog() throws Exception {
        Session session = new Session();
        DataStream<String> words = timed(session, "a", "bb", "a", "ccc");
        DataStream<Row> changelog = StreamWindow.of("last", words).lastRows(3).changelog();
        session.environment()
                .createTemporaryView("words", session.environment().fromChangelogStream(changelog));
        assertThat(session.run("SELECT f0, COUNT(*) FROM words GROUP BY f0").rows())
                .isEqualTo(Map.of("a|1", 1, "bb|1", 1, "ccc|1", 1));
    }

    @Test
    void windowsRunInBatchMode() throws Exception {
        Session session = new Session();
        session.streams().setRuntimeMode(RuntimeExecutionMode.BATCH);
        Relation<String> range =
                StreamWindow.of("range", timed(session, "a", "bb", "a"))
                        .range(Duration.ofMillis(5));
        assertThat(range.rstream().executeAndCollect(100))
                .containsExactly("a", "a", "a", "a", "bb", "bb");
    }

    private static DataStream<String> timed(Session session, String... words) {
        return session.streams()
                .fromData(words)
                .assignTimestampsAndWatermarks(
                        WatermarkStrategy.<String>noWatermarks()
                                .withTimestampAssigner((word, none) -> word.length()));
    }

    @Test
    void aLateRecordFailsTheJob() {
        // Among several subtasks, the record could overtake the watermark.
        job.set("parallelism.default", "1");
        job.collect(
                "out", StreamWindow.of("recent", play(watermark(10), row(9, 1))).now().istream());
        assertThatThrownBy(job::run)
                .hasStackTraceContaining(
                        "is late: a record of recent has the timestamp 1970-01-01T00:00:00.009Z");
    }

    @Test
    void recordsBehindTheAllowedLatenessCanBeDropped() throws Exception {
        job.set("parallelism.default", "1");
        StreamWindow<Row> window =
                StreamWindow.of("recent", play(watermark(10), row(6, 1), row(7, 2)))
                        .allowedLateness(Duration.ofMillis(3))
                        .lateRecords(LateRecords.DROP);
        job.collect("out", window.now().istream());
        assertThat(job.run().get("out")).containsExactly("7 +I[2, 0, x]");
        assertThat(job.metric("numLateRows")).isEqualTo(1);
        assertThat(job.metric("numRowsEvicted")).isEqualTo(1);
    }

    @Test
    void aRecordNeedsATimestamp() {
        DataStream<Long> untimed = new Session().streams().fromSequence(1, 2);
        assertThatThrownBy(() -> StreamWindow.of("w", untimed).now().istream().executeAndCollect(9))
                .hasStackTraceContaining("A record of w has no timestamp");
    }

    @Test
    void aWindowTakesNoChangelog() {
        DataStream<Row> changes = StreamWindow.of("first", play(row(1, 1))).now().changelog();
        job.collect("out", StreamWindow.of("second", changes).now().istream());
        assertThatThrownBy(job::run)
                .hasStackTraceContaining("second takes only inserts, but got " + RowKind.DELETE);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    SELECT * FROM r JOIN plain USING (k)                       | which is no relation
                    SELECT k FROM r UNION ALL VALUES (1)                       | which is no relation
                    SELECT k, RAND() FROM r                                    | non-deterministic
                    SELECT v, COUNT(*) FROM r WHERE k < UNIX_TIMESTAMP() GROUP BY v | non deterministic
                    SELECT k, CAST(rowtime AS STRING) FROM stamped             | metadata column
                    """)
    void refusesWhatHasNoInstants(String sql, String reason) {
        StreamTableEnvironment tables = job.tables();
        DataStream<Row> rows = play(row(1, 1));
        Relation<Row> relation = StreamWindow.of("r", rows).now();
        tables.createTemporaryView("r", relation.toTable(tables));
        tables.createTemporaryView("plain", rows);
        Schema stamped =
                Schema.newBuilder().columnByMetadata("rowtime", "TIMESTAMP_LTZ(3)").build();
        tables.createTemporaryView(
                "stamped", tables.fromChangelogStream(relation.changelog(), stamped));
        assertThatThrownBy(() -> query(sql)).hasStackTraceContaining(reason);
        assertThat(
                        tables.getConfig()
                                .get(
                                        OptimizerConfigOptions
                                                .TABLE_OPTIMIZER_NONDETERMINISTIC_UPDATE_STRATEGY))
                .isEqualTo(OptimizerConfigOptions.NonDeterministicUpdateStrategy.IGNORE);
    }

    @Test
    void refusesMiniBatches() {
        job.set("table.exec.mini-batch.enabled", "true")
                .set("table.exec.mini-batch.size", "9")
                .set("table.exec.mini-batch.allow-latency", "1 s");
        job.tables()
                .createTemporaryView("r", StreamWindow.of("r", play()).now().toTable(job.tables()));
        assertThatThrownBy(() -> query("SELECT COUNT(*) FROM r"))
                .hasMessageContaining("because it needs MiniBatchAssigner");
    }

    @Test
    void refusesAStateTtl() {
        job.set("table.exec.state.ttl", "1 h");
        job.tables()
                .createTemporaryView("r", StreamWindow.of("r", play()).now().toTable(job.tables()));
        assertThatThrownBy(() -> query("SELECT COUNT(*) FROM r"))
                .hasMessageContaining("table.exec.state.ttl");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT /*+ STATE_TTL('r' = '1h') */ k, COUNT(*) FROM r GROUP BY k",
                "SELECT /*+ STATE_TTL('b' = '1h') */ a.k FROM r a JOIN r b ON a.k = b.v"
            })
    void refusesAHintedStateTtl(String sql) {
        job.tables()
                .createTemporaryView("r", StreamWindow.of("r", play()).now().toTable(job.tables()));
        assertThatThrownBy(() -> query(sql)).hasMessageContaining("STATE_TTL");
    }

    @Test
    void anEmptyInputGivesNothing() throws Exception {
        job.tables()
                .createTemporaryView(
                        "r", StreamWindow.of("r", play()).lastRows(2).toTable(job.tables()));
        job.collect("out", query("SELECT k, COUNT(*) FROM r GROUP BY k").rstream());
        assertThat(job.run().get("out")).isEmpty();
    }

    @Test
    void refusesWrongWindows() {
        StreamWindow<Row> window = StreamWindow.of("w", play());
        assertThatThrownBy(() -> window.range(Duration.ZERO))
                .hasMessageContaining("must be positive");
        assertThatThrownBy(() -> window.range(Duration.ofNanos(5)))
                .hasMessageContaining("milliseconds");
        assertThatThrownBy(() -> window.lastRows(0)).hasMessageContaining("must be positive");
        assertThatThrownBy(() -> window.lateRecords(LateRecords.KEEP))
                .hasMessageContaining("cannot keep");
        assertThatThrownBy(() -> window.breakTiesBy(row -> 1L).now())
                .hasMessageContaining("window of rows");
        window.lastRows(1);
        assertThatThrownBy(() -> window.lastRows(2)).hasMessageContaining("already in the job");
    }

    private Relation<Row> query(String sql) {
        return Relation.query("query", job.tables(), job.tables().sqlQuery(sql));
    }

    private DataStream<Row> play(Event... events) {
        return job.play("rows", new Script(new ArrayList<>(List.of(events))));
    }

    private static Event row(long time, int k) {
        return new Event(time, Row.of(k, 0, "x"));
    }

    private static Event watermark(long time) {
        return new Event(time, null);
    }
}
