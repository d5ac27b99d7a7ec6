package dev.weir.planner.closing;

import static dev.weir.planner.closing.KeyedQueries.DELAY;
import static dev.weir.planner.closing.KeyedQueries.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.planner.closing.KeyedQueries.Key;
import dev.weir.planner.closing.KeyedQueries.Query;
import dev.weir.runtime.fold.Folding;
import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Closing operators go on from the state of Flink's own, which they find by hand-made UIDs. */
class AdoptedKeysITCase {
    private static final int IDS = 400;
    private static final long MINUTE = 60_000;
    private static final String ON_TIME = "SET 'weir.late-rows' = 'fail';";
    private static final String LIFETIME = KeyedQueries.LIFETIME.formatted("1 min");
    private static final String TTL = "SET 'table.exec.state.ttl' = '1 d';";
    private static final String JOIN = "SELECT a.id, %s, b.v FROM a LEFT JOIN b ON a.id = b.id";
    private static final String TOP =
            "SELECT %s FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY %s) AS place"
                    + " FROM a) WHERE place <= %d";

    private final Session session =
            new Session().set("weir.mode", "off").set("parallelism.default", "2");

    @Tag("thorough")
    @Test
    void idsOnRocksDbAfterATtl() throws Exception {
        verify(1, Key.ID, KeyedQueries.ROCKSDB + TTL, LIFETIME);
    }

    @Tag("thorough")
    @Test
    void minutesInMiniBatches() throws Exception {
        verify(2, Key.MINUTE, KeyedQueries.UNSPLIT_BATCHES, ON_TIME);
    }

    private void verify(long seed, Key key, String before, String after) throws Exception {
        List<TestTable> all = tables(IDS);
        int stop = 70 + new Random(seed).nextInt(20);
        SoftAssertions softly = new SoftAssertions();
        try (SteppedJob job = jobOn(all, before);
                DuckDb oracle = new DuckDb(all)) {
            // Flink refuses FOLLOWING. LAG is repaired, and so is a multi-join on the heap.
            List<Query> queries =
                    key.queriesIn(session).stream()
                            .filter(
                                    q ->
                                            !q.sql().matches(".*(FOLLOWING|LAG).*")
                                                    && (key == Key.ID
                                                            || !q.operator().contains("Multi")))
                            .toList();
            List<PlannedQuery> planned = queries.stream().map(q -> q.addTo(job, session)).toList();
            String empty = job.start().savepoint();
            String savepoint = job.sendInTurns(part(all, 0, stop), DELAY).savepoint();
            adopt(after, latestIn(part(all, 0, stop)));
            Query.replan(queries, job, session).restore(savepoint);
            // The sweep waits for a watermark, so only the keys of these rows are adopted by now.
            for (TestTable table : part(all, stop, stop + 2)) {
                job.send(table.name(), table.rows().toArray(Row[]::new));
            }
            job.rescale(3).restore(job.savepoint()).sendInTurns(part(all, stop + 2, 96), DELAY);
            String snapshot = job.awaitAdoption().checkpoint();
            job.fail().restore(snapshot).sendInTurns(part(all, 96, 100), DELAY).checkpoint();
            long adopted = bytesOnceClosed(job, 2);

            for (int i = 0; i < queries.size(); i++) {
                PlannedQuery query = planned.get(i);
                String sql = queries.get(i).sql();
                softly.assertThat(query.explain()).contains(queries.get(i).operator());
                softly.assertThat(query.answer().rows())
                        .as(sql)
                        .isNotEmpty()
                        .isEqualTo(oracle.answer(queries.get(i).oracle()).rows());
                softly.assertThat(query.metric("entriesHeld")).as(sql).isZero();
                softly.assertThat(query.metric("numLateRows")).as(sql).isZero();
            }
            // No more is left than in a job that had Weir from its first row.
            long replayed = bytesOnceClosed(job.restore(empty), 6);
            softly.assertThat(adopted).isLessThan(replayed + replayed / 200);
            softly.assertAll();
        }
    }

    /** Takes by how many minutes the first watermark is past the last id. */
    private static long bytesOnceClosed(SteppedJob job, int minutes) throws Exception {
        long end = IDS * KeyedQueries.SECONDS_PER_ID * 1_000L;
        for (int more = 0; more < 4; more++) {
            watermarks(job, end + (minutes + more) * MINUTE).checkpoint();
        }
        return job.stateBytes();
    }

    @Test
    void storedTimesEndDeadKeysAtOnceAndRowsDateTheOthers() throws Exception {
        List<TestTable> all = tables(40);
        try (SteppedJob job = jobOn(all, "")) {
            List<PlannedQuery> timed =
                    Stream.of(
                                    JOIN.formatted("a.ts, b.ts"),
                                    TOP.formatted("id, ts", "v DESC", 1),
                                    TOP.formatted("id, ts", "v", 2),
                                    TOP.formatted("id, v", "ts DESC", 1))
                            .map(job::add)
                            .toList();
            PlannedQuery untimed = job.add("SELECT DISTINCT id FROM a");
            String savepoint = job.start().sendInTurns(all, DELAY).savepoint();
            adopt(LIFETIME + "SET 'weir.on-violation' = 'drop';", at(1_000 * MINUTE));
            watermarks(job.replan().restore(savepoint), 10 * MINUTE).awaitAdoption();
            long ids = idsIn(all.get(0)).count();

            assertThat(timed).allMatch(query -> query.metric("entriesHeld") == 0);
            assertThat(untimed.metric("entriesHeld")).isEqualTo(ids);

            long id = idsIn(all.get(0)).findFirst().orElseThrow();
            job.send("a", Row.of(id, 1, at(10 * MINUTE)));
            watermarks(job, 12 * MINUTE).settle();

            assertThat(timed).allMatch(query -> query.metric("numViolations") == 1);
            assertThat(untimed.metric("numViolations")).isZero();
            assertThat(untimed.metric("entriesHeld")).isEqualTo(ids - 1);
        }
    }

    @Test
    void lifetimeThatIsAddedWithoutAdoptingEndsOldKeys() throws Exception {
        List<TestTable> all = tables(40);
        session.set("weir.mode", "rewrite")
                .set("weir.disabled-rewrites", "evicting-join")
                .set(
                        "pipeline.global-job-parameters",
                        "weir.wall-clock:" + ChangelogRun.Clock.class.getName());
        // The rowtimes are in a zone that is 15 hours ahead.
        ChangelogRun.setClock(Changelogs.START + (9 - 15 * 60) * MINUTE);
        try (SteppedJob job = jobOn(all, "")) {
            List<PlannedQuery> queries =
                    List.of(
                            job.add(JOIN.formatted("a.v")),
                            job.add(
                                    "SELECT id, MAX(v) OVER (PARTITION BY id ORDER BY ts ROWS 2"
                                            + " PRECEDING) FROM a"));
            String savepoint = job.start().sendInTurns(all, DELAY).savepoint();
            session.setAll(LIFETIME);
            watermarks(job.replan().restore(savepoint), 9 * MINUTE).awaitAdoption();
            assertThat(queries).allMatch(query -> query.metric("numGroupsClosed") == 0);

            watermarks(job, 11 * MINUTE).settle();
            assertThat(queries).allMatch(query -> query.metric("entriesHeld") == 0);
            assertThat(queries.get(0).metric("numGroupsClosed"))
                    .isEqualTo(all.stream().flatMap(AdoptedKeysITCase::idsIn).distinct().count());
            assertThat(queries.get(1).metric("numGroupsClosed"))
                    .isEqualTo(idsIn(all.get(0)).count());
        }
    }

    @Tag("thorough")
    @Test
    void uniqueAndOrderedIdsClose() throws Exception {
        List<Row> rows =
                IntStream.range(0, 300)
                        .mapToObj(i -> Row.of((long) i, i % 7, at(i * 1_000L)))
                        .toList();
        List<TestTable> all = tables(0).stream().map(table -> table.holding(rows)).toList();
        List<String> queries =
                List.of(
                        "SELECT id, MAX(v) FROM a GROUP BY id",
                        TOP.formatted("id, v", "v", 2),
                        "SELECT DISTINCT id / 10 FROM b",
                        "SELECT k, v FROM (SELECT id / 10 AS k, v, ROW_NUMBER() OVER (PARTITION BY"
                                + " id / 10 ORDER BY v DESC) AS place FROM b) WHERE place = 1");
        try (SteppedJob job = jobOn(all, "");
                DuckDb oracle = new DuckDb(all)) {
            List<PlannedQuery> planned = queries.stream().map(job::add).toList();
            String savepoint = job.start().sendInTurns(part(all, 0, 85), DELAY).savepoint();
            adopt(
                    ON_TIME
                            + "SET 'weir.tables.a.unique' = 'id'; SET"
                            + " 'weir.tables.b.fields.id.ordered-within' = '0';",
                    latestIn(part(all, 0, 85)));
            job.replan().restore(savepoint).sendInTurns(part(all, 85, 100), DELAY);
            watermarks(job, 6 * MINUTE).awaitAdoption();

            for (int i = 0; i < queries.size(); i++) {
                String sql = queries.get(i);
                assertThat(planned.get(i).answer().rows())
                        .isEqualTo(oracle.answer(sql.replace("id / 10", "id // 10")).rows());
                assertThat(planned.get(i).metric("entriesHeld")).as(sql).isLessThan(3);
                assertThat(planned.get(i).metric("numGroupsClosed")).as(sql).isGreaterThan(27);
            }
        }
    }

    /** The keys that its old results have reached must stay, and only those. */
    @Tag("thorough")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void storedGroupOfNullRetractsLongAfterTheAdoption(boolean isBatched) throws Exception {
        List<Row> rows =
                IntStream.range(0, 100)
                        .mapToObj(i -> Row.of(i % 15 == 0 ? null : (long) i, i, at(i * MINUTE)))
                        .toList();
        List<TestTable> all =
                Stream.of("a", "b")
                        .map(name -> TestTable.of(name, "id BIGINT, v INT, ts TIMESTAMP(3)"))
                        .map(table -> table.with("WATERMARK FOR ts AS ts").holding(rows))
                        .toList();
        String byTime = "SELECT COUNT(*), MAX(n), t FROM (%s) GROUP BY t";
        List<String> queries =
                Stream.of(
                                "SELECT COUNT(*) AS n, MIN(ts) AS t FROM a GROUP BY id",
                                "SELECT SUM(v) AS n, MAX(ts) AS t FROM a GROUP BY id, MOD(v, 2)",
                                "SELECT COUNT(*) AS n, t FROM (SELECT SUM(v) AS s, MAX(ts) AS t"
                                        + " FROM a GROUP BY id) GROUP BY t, s",
                                TOP.formatted("v AS n, ts AS t", "ts DESC", 1),
                                TOP.formatted("v AS n, ts AS t", "v DESC", 1),
                                TOP.formatted("place AS n, ts AS t", "v DESC", 2))
                        .map(byTime::formatted)
                        .toList();
        String batches =
                KeyedQueries.BATCHES.replace("split.enabled' = 'true", "split.enabled' = 'false");
        String folding = "SET 'pipeline.global-job-parameters' = '" + Folding.ALWAYS + ":true';";
        try (SteppedJob job = jobOn(all, isBatched ? batches : folding);
                DuckDb oracle = new DuckDb(all)) {
            List<PlannedQuery> planned = queries.stream().map(job::add).toList();
            String savepoint = job.start().sendInTurns(part(all, 0, 50), DELAY).savepoint();
            adopt(LIFETIME + ON_TIME, latestIn(part(all, 0, 50)));
            job.replan().restore(savepoint).sendInTurns(part(all, 50, 60), DELAY).awaitAdoption();
            job.settle().restore(job.checkpoint()).sendInTurns(part(all, 60, 100), DELAY);
            bytesOnceClosed(job, 200);

            for (int i = 0; i < queries.size(); i++) {
                String sql = queries.get(i);
                assertThat(planned.get(i).answer().rows()).isEqualTo(oracle.answer(sql).rows());
                assertThat(planned.get(i).metric("numGroupsClosed")).as(sql).isGreaterThan(180);
            }
        }
    }

    /** A later row of NULL changes old results of each of these. */
    @Tag("thorough")
    @Test
    void storedNullsOfOverWindowsAndJoinsChangeLongAfterTheAdoption() throws Exception {
        List<TestTable> all = new ArrayList<>();
        for (String name : List.of("a", "b")) {
            int firstNull = name.equals("a") ? 0 : 70;
            List<Row> rows =
                    IntStream.range(0, 100)
                            .mapToObj(
                                    i ->
                                            Row.of(
                                                    i % 15 == 0 && i >= firstNull ? null : (long) i,
                                                    100 - i / 20,
                                                    at(i * MINUTE)))
                            .toList();
            all.add(
                    TestTable.of(name, "id BIGINT, v INT, ts TIMESTAMP(3)")
                            .with("WATERMARK FOR ts AS ts")
                            .holding(rows));
        }
        String over =
                "SELECT COUNT(*), SUM(n), t FROM (SELECT COUNT(v) OVER (PARTITION BY id ORDER BY v"
                    + " %s UNBOUNDED PRECEDING) AS n, CAST(ts AS TIMESTAMP(3)) AS t FROM a) GROUP"
                    + " BY t";
        String join =
                "SELECT COUNT(*), COUNT(b.v), %s FROM (SELECT id, CAST(ts AS TIMESTAMP(3)) AS t"
                    + " FROM a) a LEFT JOIN (SELECT id, v FROM b) b ON a.id IS NOT DISTINCT FROM"
                    + " b.id GROUP BY %1$s";
        List<String> queries =
                List.of(
                        over.formatted("RANGE"),
                        join.formatted("t"),
                        join.formatted("a.id, t"),
                        join.formatted("b.id"));
        try (SteppedJob job = jobOn(all, "");
                DuckDb oracle = new DuckDb(all)) {
            List<PlannedQuery> planned = queries.stream().map(job::add).toList();
            String savepoint = job.start().sendInTurns(part(all, 0, 50), DELAY).savepoint();
            adopt(LIFETIME + ON_TIME, latestIn(part(all, 0, 50)));
            job.replan().restore(savepoint).sendInTurns(part(all, 50, 60), DELAY).awaitAdoption();
            job.settle().restore(job.checkpoint()).sendInTurns(part(all, 60, 100), DELAY);
            bytesOnceClosed(job, 200);

            for (int i = 0; i < queries.size(); i++) {
                String sql = queries.get(i);
                assertThat(planned.get(i).answer().rows())
                        .as(sql)
                        .isEqualTo(oracle.answer(sql).rows());
            }
            assertThat(planned.get(0).explain())
                    .contains("ClosingOverAggregate", "ClosingAggregate");
            assertThat(planned.get(0).metric("numGroupsClosed")).isGreaterThan(180);
        }
    }

    @Tag("thorough")
    @Test
    void operatorsRefuseStateThatTheyDoNotConvert() throws Exception {
        refuses("SELECT DISTINCT id FROM a", LIFETIME, "the state accState");
        refuses(TOP.formatted("id, v", "v DESC", 1), LIFETIME, "the state Top1-Rank-State");
        refuses(
                "SELECT id, MAX(v) OVER (PARTITION BY id ORDER BY ts ROWS 2 PRECEDING) FROM a",
                "",
                "SlidingAggregate was restored with the state accState");
        refuses(
                "SELECT a.v FROM a JOIN b ON a.v = b.v WHERE a.v BETWEEN 1 AND 90",
                "",
                "A synopsis was restored");
    }

    private static void refuses(String sql, String options, String message) throws Exception {
        List<TestTable> all = tables(10);
        Session own = new Session().set("weir.mode", "off");
        try (SteppedJob job = new SteppedJob(own, all.get(0), all.get(1)).pairingByPosition()) {
            job.add(sql);
            String savepoint = job.start().sendInTurns(all, DELAY).savepoint();
            own.set("weir.mode", "rewrite").setAll(options);

            assertThatThrownBy(() -> job.replan().restore(savepoint).finish())
                    .hasStackTraceContaining(message)
                    .hasStackTraceContaining("weir adopt");
        }
    }

    private SteppedJob jobOn(List<TestTable> tables, String options) {
        return new SteppedJob(session.setAll(options), tables.get(0), tables.get(1))
                .pairingByPosition();
    }

    private void adopt(String options, LocalDateTime storedUntil) {
        session.setAll(options)
                .set("weir.mode", "rewrite")
                .set("weir.disabled-rewrites", "evicting-join")
                .set("weir.adopt.operators", "*")
                .set("weir.adopt.stored-until", storedUntil.toString());
    }

    private static SteppedJob watermarks(SteppedJob job, long millis) throws Exception {
        return job.watermark("a", at(millis)).watermark("b", at(millis));
    }

    private static List<TestTable> tables(int ids) {
        return Stream.of("a", "b").map(name -> KeyedQueries.table(name, 0, ids)).toList();
    }

    /** The rows between two percentages. */
    private static List<TestTable> part(List<TestTable> tables, int from, int to) {
        List<TestTable> parts = new ArrayList<>();
        for (TestTable table : tables) {
            int size = table.rows().size();
            parts.add(table.holding(table.rows().subList(size * from / 100, size * to / 100)));
        }
        return parts;
    }

    private static Stream<Long> idsIn(TestTable table) {
        return table.rows().stream().map(row -> row.<Long>getFieldAs(0)).distinct();
    }

    private static LocalDateTime latestIn(List<TestTable> tables) {
        return tables.stream()
                .flatMap(table -> table.rows().stream())
                .map(row -> row.<LocalDateTime>getFieldAs(2))
                .max(LocalDateTime::compareTo)
                .orElseThrow();
    }
}
