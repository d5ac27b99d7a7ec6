package dev.weir.planner.closing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.planner.closing.Changelogs.Style;
import dev.weir.planner.flink.Transformations;
import dev.weir.runtime.closing.ClosingLayer;
import dev.weir.runtime.fold.Folding;
import dev.weir.runtime.stamp.WallClock;
import dev.weir.runtime.wrapper.WrapperFactory;
import dev.weir.testing.Answer;
import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Closing joins of changelogs. With an interval of an hour, only barriers end their batches. */
@Tag("thorough")
class FoldedJoinsITCase {
    private static final String FOLDING =
            """
            SET 'pipeline.global-job-parameters' = '%s:true,%s:%s';
            SET 'weir.flush-interval' = '1 h';
            """
                    .formatted(
                            Folding.ALWAYS,
                            WallClock.REPLACEMENT,
                            ChangelogRun.Clock.class.getName());
    private static final String TIME = ", ts TIMESTAMP(3) METADATA VIRTUAL";
    private static final String WATERMARK = "WATERMARK FOR ts AS ts";
    private static final int KEYS = 12;

    /** The key of p and q is k. That of c is id, and its rows move. The rows of b can be equal. */
    private static final List<String> TABLES = List.of("p", "q", "c", "b");

    private static final String PAIRS = "SELECT x.k, x.v AS xv, y.v AS yv FROM %s y ON x.k = y.k";
    private static final String SUBQUERY =
            "SELECT k, v FROM %s x WHERE %s (SELECT 1 FROM %s y WHERE x.k = y.k AND x.v < y.v)";
    private static final List<String> RETRACTED =
            List.of(
                    "SELECT x.k, x.v, y.id, y.v FROM p x JOIN c y ON x.k = y.k",
                    "SELECT x.id, x.v, y.k, y.v FROM c x RIGHT JOIN p y ON x.k = y.k AND x.v < y.v",
                    PAIRS.formatted("b x FULL JOIN c"),
                    "SELECT x.k, y.id, z.v FROM p x LEFT JOIN c y ON x.k = y.k LEFT JOIN b z ON"
                            + " x.k = z.k",
                    SUBQUERY.formatted("b", "NOT EXISTS", "q"));

    /** Flink sends these joins no old rows. */
    private static final List<String> UPSERTED =
            List.of(
                    PAIRS.formatted("p x JOIN q"),
                    PAIRS.formatted("p x LEFT JOIN q") + " LEFT JOIN p z ON x.k = z.k AND z.v > 0",
                    PAIRS.formatted("p x LEFT JOIN q") + " AND x.v < y.v",
                    SUBQUERY.formatted("p", "EXISTS", "q"));

    private static final Map<String, Map<Object, Row>> SINKS = new ConcurrentHashMap<>();

    private final Random random = new Random(11);
    private final Map<String, Map<Long, Row>> tables = new HashMap<>();
    private final Session session =
            new Session()
                    .setAll(FOLDING)
                    .set("weir.keys.k.columns", "p.k, q.k, c.k, b.k")
                    .set("weir.keys.k.lifetime", "1 h");

    @ParameterizedTest
    @CsvSource({"hashmap, 64 mb, false", "rocksdb, 4 kb, true"})
    void equalsDuckDbAcrossARescale(String backend, String cache, String normalizes)
            throws Exception {
        session.set("state.backend.type", backend)
                .set("weir.cache.memory", cache)
                .set("parallelism.default", "2")
                .set("pipeline.object-reuse", "true");
        try (SteppedJob job = job("retract")) {
            Map<String, PlannedQuery> planned = new LinkedHashMap<>();
            RETRACTED.forEach(query -> planned.put(query, job.add(query)));
            // That option refuses a table without a key.
            session.set("table.exec.source.cdc-events-duplicate", normalizes);
            UPSERTED.forEach(this::upsert);
            job.start();
            for (int turn = 1; turn <= 6; turn++) {
                for (String table : TABLES) {
                    job.send(table, changesOf(table, turn)).watermark(table, timeOf(turn));
                }
                String snapshot = job.checkpoint();
                try (DuckDb oracle = new DuckDb(TABLES.stream().map(this::current).toList())) {
                    for (String query : RETRACTED) {
                        assertThat(planned.get(query).explain()).contains("ClosingJoin");
                        assertThat(planned.get(query).answer().rows())
                                .as(query)
                                .isEqualTo(oracle.answer(query).rows());
                    }
                    for (String query : UPSERTED) {
                        Answer sink = new Answer();
                        SINKS.get(query).values().forEach(sink::apply);
                        assertThat(sink.rows()).as(query).isEqualTo(oracle.answer(query).rows());
                    }
                }
                if (turn == 3) {
                    job.rescale(3).restore(snapshot);
                }
            }
        }
    }

    @Test
    void keysCloseWhileEveryChangeIsFolded() throws Exception {
        new ChangelogRun(2, new Style(true, true), FOLDING).verify(60);
    }

    @Test
    void aJoinGetsNetChangesAndAnyOtherReaderAll() throws Exception {
        String join = PAIRS.formatted("p x LEFT JOIN q");
        String versions = "SELECT k, v, -1 FROM p";
        try (SteppedJob job = job("upsert")) {
            PlannedQuery folded = job.add(join);
            PlannedQuery alone = job.add(versions);
            PlannedQuery shared = job.add(join + " UNION ALL " + versions);
            session.set("weir.flush-interval", "0 ms");
            PlannedQuery unfolded = job.add(join);
            job.start().send("q", row(RowKind.UPDATE_AFTER, 1, 7)).settle();
            for (int v = 0; v < 10; v++) {
                job.send("p", row(RowKind.UPDATE_AFTER, 1, v));
            }
            job.settle();

            assertThat(folded.changes()).containsExactly(Row.of(1L, 9, 7));
            assertThat(unfolded.changes()).hasSize(19);
            assertThat(alone.changes()).hasSize(19);
            assertThat(shared.changes()).filteredOn(row -> row.getField(2).equals(-1)).hasSize(19);
        }
    }

    @Test
    void insertsDoNotWaitAndARowThatWasNeverThereIsAdded() throws Exception {
        try (SteppedJob job = job("retract")) {
            PlannedQuery query = job.add(PAIRS.formatted("p x JOIN q"));
            job.start().send("p", row(RowKind.INSERT, 1, 1)).send("q", row(RowKind.INSERT, 1, 2));
            job.await(() -> query.metric("numRecordsOut") > 0 && query.metric("entriesHeld") == 1);
            job.send("p", row(RowKind.UPDATE_BEFORE, 2, 3), row(RowKind.UPDATE_AFTER, 2, 3));
            job.settle().send("q", row(RowKind.INSERT, 2, 4)).settle();

            assertThat(query.answer().rows()).containsOnlyKeys("1|1|2", "2|3|4");
        }
    }

    @Test
    void sinkWithoutAMaterializerKeepsRowsThatLeaveAndComeBack() throws Exception {
        session.set("table.exec.sink.upsert-materialize", "NONE");
        try (SteppedJob job = job("retract")) {
            PlannedQuery byId = job.add("SELECT x.id, x.k FROM c x LEFT JOIN q y ON x.k = y.k");
            session.set("table.exec.source.cdc-events-duplicate", "true");
            PlannedQuery byV = job.add("SELECT x.v, x.k FROM p x LEFT JOIN q y ON x.k = y.k");
            job.start().send("c", child(RowKind.INSERT, 1L));
            job.send("p", row(RowKind.INSERT, 1, 10), row(RowKind.INSERT, 2, 20)).settle();
            job.send("c", child(RowKind.UPDATE_BEFORE, 1L), child(RowKind.UPDATE_AFTER, null));
            job.send("c", child(RowKind.UPDATE_BEFORE, null), child(RowKind.UPDATE_AFTER, 1L));
            // The two rows swap their values by way of a third.
            job.send("p", update(1, 10, 30)).send("p", update(2, 20, 10));
            job.send("p", update(1, 30, 20)).settle();

            assertThat(byFirstField(byId)).isEqualTo(Map.of(7L, 1L));
            assertThat(byFirstField(byV)).isEqualTo(Map.of(10, 2L, 20, 1L));
        }
    }

    /** An outer join below would end an update with a +I. */
    @Test
    void aRowThatIsUpdatedAndDeletedEndsWithADelete() throws Exception {
        try (SteppedJob job = job("retract")) {
            PlannedQuery query = job.add(PAIRS.formatted("p x JOIN q"));
            job.start().send("p", row(RowKind.INSERT, 1, 1)).send("q", row(RowKind.INSERT, 1, 7));
            job.settle().send("p", row(RowKind.UPDATE_BEFORE, 1, 1), row(RowKind.INSERT, 1, 2));
            job.send("p", row(RowKind.DELETE, 1, 2)).settle();

            assertThat(query.changes())
                    .containsExactly(Row.of(1L, 1, 7), Row.ofKind(RowKind.DELETE, 1L, 1, 7));
        }
    }

    @Test
    void compiledPlanRemembersThatItsSinkHasNoMaterializer() throws Exception {
        String option = "table.exec.sink.upsert-materialize";
        session.create(TestTable.of("pairs", "k BIGINT, xv INT, yv INT"), "'changes' = 'retract'");
        try (SteppedJob unused = job("upsert")) {
            String insert = "INSERT INTO pairs " + PAIRS.formatted("p x JOIN q");
            String usual = session.environment().compilePlanSql(insert).asJsonString();
            String without =
                    session.set(option, "NONE").environment().compilePlanSql(insert).asJsonString();

            assertThat(layersOf(usual)).extracting("feedsJoin").contains(true);
            session.set(option, "AUTO");
            assertThat(layersOf(without)).extracting("feedsJoin").containsOnly(false);
        }
    }

    private List<ClosingLayer> layersOf(String json) throws IOException {
        var planner = ((TableEnvironmentImpl) session.environment()).getPlanner();
        return planner.translatePlan(planner.loadPlan(PlanReference.fromJsonString(json))).stream()
                .flatMap(sink -> sink.getTransitivePredecessors().stream())
                .map(
                        step ->
                                WrapperFactory.find(
                                        Transformations.factoryOf(step), ClosingLayer.class))
                .filter(Objects::nonNull)
                .toList();
    }

    @Test
    void lateRowsViolationsAndQuietInputsFareAsWithoutFolding() throws Exception {
        String query =
                PAIRS.formatted("p x LEFT JOIN q").replace(" FROM", ", z.v AS zv FROM")
                        + " LEFT JOIN b z ON x.k = z.k";
        session.create(TestTable.of("rejects", "reason STRING"))
                .set("weir.rejects.table", "rejects")
                .set("weir.on-violation", "drop")
                .set("parallelism.default", "2")
                .set("execution.checkpointing.unaligned.enabled", "true");
        int hours = 3_600;
        try (SteppedJob job = job("retract")) {
            PlannedQuery folded = job.add(query);
            session.set("weir.flush-interval", "0 ms");
            PlannedQuery unfolded = job.add(query);
            job.start().send("p", row(RowKind.INSERT, 1, 0)).send("p", update(1, 0, 1));
            job.restore(job.checkpoint()).settle();
            for (String table : List.of("p", "q", "b")) {
                job.watermark(table, timeOf(3 * hours));
            }
            // The first key has closed. The second is late, and opens here and above.
            job.settle().send("p", update(1, 1, 2)).send("p", row(RowKind.UPDATE_AFTER, 2, 1));
            job.idle("b").send("q", row(RowKind.UPDATE_AFTER, 2, 5)).send("p", update(2, 1, 2));
            job.end("q").idle("p").send("p", update(2, 2, 3)).finish();

            assertThat(folded.answer().rows())
                    .isEqualTo(unfolded.answer().rows())
                    .containsOnlyKeys("1|1|null|null", "2|3|5|null");
            assertThat(folded.rejects())
                    .hasSameSizeAs(unfolded.rejects())
                    .extracting(reject -> reject.getField(reject.getArity() - 1))
                    .containsExactly("{\"k\":1,\"v\":1}", "{\"k\":1,\"v\":2}");
        }
    }

    @Test
    void wideRowsEndABatch() throws Exception {
        try (SteppedJob job = job("retract")) {
            PlannedQuery query =
                    job.add(
                            "SELECT x.k, CHAR_LENGTH(x.s || CAST(y.v AS STRING)) FROM (SELECT k,"
                                    + " REPEAT('x', v) AS s FROM p) x JOIN q y ON x.k = y.k");
            job.start().send("q", row(RowKind.INSERT, 0, 1)).settle();
            for (int k = 0; k < 9; k++) {
                job.send("p", row(RowKind.UPDATE_AFTER, k, 1 << 20));
            }

            job.await(() -> !query.changes().isEmpty());
            assertThat(query.answer().rows()).containsOnlyKeys("0|1048577");
        }
    }

    private static Row child(RowKind kind, Long k) {
        return Row.ofKind(kind, 7L, k, 0, timeOf(0));
    }

    private static Row[] update(long k, int before, int after) {
        return new Row[] {
            row(RowKind.UPDATE_BEFORE, k, before), row(RowKind.UPDATE_AFTER, k, after)
        };
    }

    /** The second field, as a sink has it whose key is the first. */
    private static Map<Object, Object> byFirstField(PlannedQuery query) {
        Map<Object, Object> sink = new HashMap<>();
        for (Row change : query.changes()) {
            boolean adds = change.getKind().shortString().startsWith("+");
            sink.compute(change.getField(0), (key, old) -> adds ? change.getField(1) : null);
        }
        return sink;
    }

    private SteppedJob job(String changes) {
        ChangelogRun.setClock(Changelogs.START);
        SteppedJob job = new SteppedJob(session);
        for (String name : TABLES) {
            String key = name.equals("c") ? "id" : "k";
            boolean isBag = name.equals("b");
            job.create(
                    TestTable.of(name, columnsOf(name) + TIME)
                            .with(
                                    isBag
                                            ? WATERMARK
                                            : WATERMARK
                                                    + ", PRIMARY KEY ("
                                                    + key
                                                    + ") NOT ENFORCED"),
                    isBag ? "retract" : changes);
        }
        return job;
    }

    private static boolean isKeyedByK(String table) {
        return table.equals("p") || table.equals("q");
    }

    private static String columnsOf(String table) {
        return "id BIGINT NOT NULL, k BIGINT" + (isKeyedByK(table) ? " NOT NULL" : "") + ", v INT";
    }

    private static Object timeOf(int turn) {
        return Changelogs.timeAt(Changelogs.START + turn * 1_000L);
    }

    private static Row row(RowKind kind, long k, int v) {
        return Row.ofKind(kind, 0L, k, v, timeOf(0));
    }

    /** Each row changes several times in a turn, and often back to what it was. */
    private Row[] changesOf(String table, int turn) {
        Map<Long, Row> rows = tables.computeIfAbsent(table, name -> new HashMap<>());
        List<Row> changes = new ArrayList<>();
        for (int i = 0; i < (isKeyedByK(table) ? 50 : 120); i++) {
            long id = random.nextInt(isKeyedByK(table) ? KEYS : 3 * KEYS);
            Long k = random.nextInt(8) == 0 ? null : (id + random.nextInt(2)) % KEYS;
            Row row =
                    Row.of(
                            table.equals("c") ? id : 0L,
                            isKeyedByK(table) ? Long.valueOf(id) : k,
                            random.nextInt(8) == 0 ? null : random.nextInt(3));
            boolean stays = random.nextInt(4) > 0;
            Row old = stays ? rows.put(id, row) : rows.remove(id);
            if (old != null) {
                changes.add(logged(stays ? RowKind.UPDATE_BEFORE : RowKind.DELETE, old, turn));
            }
            if (stays) {
                changes.add(logged(old == null ? RowKind.INSERT : RowKind.UPDATE_AFTER, row, turn));
            }
        }
        return changes.toArray(Row[]::new);
    }

    private static Row logged(RowKind kind, Row row, int turn) {
        return Row.ofKind(kind, row.getField(0), row.getField(1), row.getField(2), timeOf(turn));
    }

    private TestTable current(String name) {
        return TestTable.of(name, columnsOf(name)).holding(List.copyOf(tables.get(name).values()));
    }

    private void upsert(String query) {
        SINKS.put(query, new ConcurrentHashMap<>());
        session.environment()
                .toChangelogStream(
                        session.environment().sqlQuery(query),
                        Schema.newBuilder().primaryKey("k").build(),
                        ChangelogMode.upsert(false))
                .map(change -> write(query, change));
    }

    private static boolean write(String sink, Row change) {
        SINKS.get(sink)
                .compute(
                        change.getField(0),
                        (k, old) -> change.getKind() == RowKind.DELETE ? null : Row.copy(change));
        return true;
    }
}
