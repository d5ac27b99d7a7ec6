package dev.weir.planner.closing;

import static dev.weir.planner.closing.KeyedQueries.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.runtime.fold.Folding;
import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows, keys and savepoints that a lifetime does not plainly speak of. */
class LifetimeEdgesITCase {
    private static final String COLUMNS = "id BIGINT, cart BIGINT, v INT, ts TIMESTAMP(3)";
    private static final String WATERMARK = "WATERMARK FOR ts AS ts";
    private static final String FOLDING =
            "SET 'pipeline.global-job-parameters' = '" + Folding.ALWAYS + ":true';";
    private static final long MINUTE = 60_000;
    private static final List<Row> RESULTS = new CopyOnWriteArrayList<>();

    private static final String LATEST =
            "(SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC)"
                    + " AS place FROM a) WHERE place = 1)";

    /** The value 5 of cart 7 is left to the group of NULL, which takes it back much later. */
    private static final List<Row> OVERTAKEN_BY_NULL =
            List.of(
                    Row.of(1L, 7L, 5, at(0)),
                    Row.of(3L, 7L, 4, at(500)),
                    Row.of(null, 7L, 5, at(1_000)),
                    Row.of(1L, 7L, 3, at(2_000)),
                    Row.of(2L, 8L, 1, at(50 * MINUTE)),
                    Row.of(null, 9L, 2, at(100 * MINUTE)));

    private final Session session = new Session();

    private static TestTable table(String name, List<Row> rows) {
        return TestTable.of(name, COLUMNS).with(WATERMARK).holding(rows);
    }

    private static Row row(Long id, long minute) {
        return Row.of(id, minute, (int) minute, at(minute * MINUTE));
    }

    private void declare() {
        session.setAll(KeyedQueries.LIFETIME.formatted("1 min"))
                .set("weir.keys.cart.columns", "a.cart, b.cart")
                .set("weir.keys.cart.lifetime", "1 min");
    }

    @Test
    void theGroupOfNullRetractsItsResultsLongAfterTheirKeysWouldHaveClosed() throws Exception {
        List<Row> rows =
                LongStream.range(0, 100).mapToObj(i -> row(i % 40 == 0 ? null : i, i)).toList();
        String latest =
                " FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS place"
                        + " FROM a) WHERE place = 1";
        String byCart = "SELECT cart, SUM(v)" + latest + " GROUP BY cart";
        String byTime =
                "SELECT COUNT(*), t FROM (SELECT MAX(ts) AS t FROM a GROUP BY id) GROUP BY t";
        declare();
        try (SteppedJob job = new SteppedJob(session, table("a", rows));
                DuckDb oracle = new DuckDb(List.of(table("a", rows)))) {
            PlannedQuery carts = job.add(byCart);
            PlannedQuery times = job.add(byTime);
            job.start().send("a", rows.subList(0, 60), 3, Duration.ZERO);
            job.restore(job.checkpoint()).send("a", rows.subList(60, 100), 3, Duration.ZERO);
            job.watermark("a", at(200 * MINUTE)).settle();

            assertThat(carts.answer().rows()).isEqualTo(oracle.answer(byCart).rows());
            assertThat(times.answer().rows()).isEqualTo(oracle.answer(byTime).rows());
            // The group of NULL stays, and the three keys that it has reached.
            assertThat(carts.metric("entriesHeld")).isEqualTo(4);
            assertThat(times.metric("entriesHeld")).isEqualTo(4);
        }
    }

    /** The row of NULL changes no result of the operator in the middle, but its retraction does. */
    @Tag("thorough")
    @ParameterizedTest
    @ValueSource(strings = {"", KeyedQueries.BATCHES, FOLDING})
    void theGroupOfNullKeepsKeysOpenAboveAResultThatItLeftUnchanged(String options)
            throws Exception {
        List<Row> rows = OVERTAKEN_BY_NULL;
        List<String> queries =
                Stream.of(
                                "SELECT cart, MAX(v) AS m FROM %s GROUP BY cart, v > 0",
                                "SELECT DISTINCT cart, v AS m FROM %s",
                                "SELECT cart, v AS m FROM a WHERE v = 4 AND cart IN"
                                        + " (SELECT cart FROM %s WHERE v = 5)")
                        .map(middle -> middle.formatted(LATEST))
                        .map("SELECT cart, SUM(m) FROM (%s) GROUP BY cart"::formatted)
                        .toList();
        declare();
        session.setAll(options).set("weir.disabled-rewrites", "signed-synopsis");
        try (SteppedJob job = new SteppedJob(session, table("a", rows));
                DuckDb oracle = new DuckDb(List.of(table("a", rows)))) {
            List<PlannedQuery> planned = queries.stream().map(job::add).toList();
            job.start();
            for (Row row : rows) {
                job.send("a", List.of(row), 3, Duration.ZERO).settle();
            }
            job.watermark("a", at(200 * MINUTE)).settle();

            for (int i = 0; i < queries.size(); i++) {
                assertThat(planned.get(i).answer().rows())
                        .isEqualTo(oracle.answer(queries.get(i)).rows());
                assertThat(planned.get(i).metric("numGroupsClosed")).isPositive();
            }
        }
    }

    /** No row that reaches the key above has to do with the group, until that has closed. */
    @Tag("thorough")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT cart, v AS m FROM a AS o WHERE id > 0 AND v > 3 AND NOT EXISTS"
                        + " (SELECT 1 FROM %s AS l WHERE l.cart = o.cart AND l.v = o.v + 1)",
                "SELECT cart, MAX(v) AS m FROM %s GROUP BY cart, v > 0 HAVING COUNT(*) = 1"
                        + " OR MAX(v) < 5"
            })
    void theGroupOfNullIsNamedIfItBringsARowToAClosedKey(String middle) throws Exception {
        declare();
        session.set("weir.disabled-rewrites", "signed-synopsis");
        try (SteppedJob job = new SteppedJob(session, table("a", OVERTAKEN_BY_NULL))) {
            job.add("SELECT cart, SUM(m) FROM (" + middle.formatted(LATEST) + ") GROUP BY cart");
            job.start();
            for (Row row : OVERTAKEN_BY_NULL.subList(0, 5)) {
                job.send("a", List.of(row), 3, Duration.ZERO).settle();
            }

            assertThatThrownBy(() -> job.send("a", OVERTAKEN_BY_NULL.get(5)).finish())
                    .hasStackTraceContaining("cart = 7 contradicts 'weir.keys.cart.lifetime'")
                    .hasStackTraceContaining("a group whose id is NULL");
        }
    }

    @Tag("thorough")
    @Test
    void nullMatchesNoVersionOfATemporalTable() throws Exception {
        declare();
        try (SteppedJob job =
                new SteppedJob(session, table("a", List.of()), table("b", List.of()))) {
            session.execute(
                    "CREATE VIEW versions AS SELECT id, v, ts FROM (SELECT *, ROW_NUMBER() OVER"
                        + " (PARTITION BY id ORDER BY ts DESC) AS place FROM b) WHERE place = 1");
            PlannedQuery query =
                    job.add(
                            "SELECT a.id, q.v FROM a LEFT JOIN versions FOR SYSTEM_TIME AS OF a.ts"
                                    + " AS q ON a.id = q.id");
            job.start().send("b", row(null, 1), row(7L, 1)).send("a", row(null, 2), row(7L, 2));

            job.finish();
            assertThat(query.explain()).contains("ClosingTemporalJoin");
            assertThat(query.answer().rows()).containsOnlyKeys("null|null", "7|1");
        }
    }

    @Tag("thorough")
    @Test
    void keysOfDroppedRowsKeepTheBudgetOfTheCache() throws Exception {
        Row[] rows = LongStream.range(0, 300).mapToObj(id -> row(id, 0)).toArray(Row[]::new);
        declare();
        session.set("weir.cache.memory", "8 kb").set("weir.on-violation", "drop");
        try (SteppedJob job = new SteppedJob(session, table("a", List.of()))) {
            PlannedQuery query = job.add("SELECT id, COUNT(*) FROM a GROUP BY id");
            job.start().send("a", rows).watermark("a", at(9 * MINUTE)).settle();
            job.send("a", rows).settle();

            assertThat(query.changes()).hasSize(rows.length);
            assertThat(query.metric("cacheBytes")).isBetween(1L, 40_000L);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"0 s", "1 h"})
    void aClosingJoinGoesOnFromTheSavepointOfFlinksOwn(String ttl) throws Exception {
        List<Row> rows = List.of(row(1L, 0), row(2L, 0));
        String sql = "SELECT a.id, b.id FROM a LEFT JOIN b ON a.id = b.id";
        session.set("weir.mode", "off").set("table.exec.state.ttl", ttl);
        try (SteppedJob job = new SteppedJob(session, table("a", rows), table("b", rows))) {
            collect(sql);
            String savepoint = job.start().send("a", rows, 3, Duration.ZERO).savepoint();
            declare();
            session.set("weir.mode", "rewrite");
            collect(sql);
            job.replan().restore(savepoint).send("b", row(1L, 1));
            job.watermark("a", at(9 * MINUTE)).watermark("b", at(9 * MINUTE));
            // Without a row, only the wall clock tells when a restored key began.
            job.send("b", row(2L, 9)).settle();

            assertThat(RESULTS).map(Row::toString).contains("+I[1, 1]", "+I[2, 2]");
            assertThatThrownBy(() -> job.send("b", row(1L, 9)).settle())
                    .hasStackTraceContaining("a.id = 1 contradicts");
        }
    }

    /** Adds no step that would change the ids that Flink derives for its operators. */
    private void collect(String sql) {
        RESULTS.clear();
        session.environment()
                .toChangelogStream(session.environment().sqlQuery(sql))
                .filter(change -> RESULTS.add(change));
    }

    @Test
    void nothingPassesAJoinInWhichNullsMatch() {
        session.create(table("a", List.of())).create(table("b", List.of()));
        declare();
        String sql = "SELECT COUNT(*) FROM a JOIN b ON a.id %s b.id GROUP BY %s";

        for (String key : List.of("a.cart", "CAST(a.ts AS DATE)")) {
            assertThat(session.explain(sql.formatted("=", key))).contains("ClosingAggregate");
            assertThat(session.explain(sql.formatted("IS NOT DISTINCT FROM", key)))
                    .contains("ClosingJoin")
                    .doesNotContain("ClosingAggregate");
        }
    }

    @Test
    void aFilterCanFixPartOfACompositeId() {
        session.create(table("a", List.of()))
                .create(table("b", List.of()))
                .set("weir.keys.order.columns", "a(cart, id), b(cart, id)")
                .set("weir.keys.order.lifetime", "1 h");
        String group = "SELECT SUM(v) FROM a WHERE %s GROUP BY id";
        String join = "SELECT a.v, b.v FROM a JOIN b ON a.id = b.id WHERE a.cart = 1 AND %s";

        assertThat(session.explain(group.formatted("cart = 1"))).contains("Closing");
        assertThat(session.explain(group.formatted("cart > 1"))).doesNotContain("Closing");
        assertThat(session.explain(join.formatted("b.cart = 1"))).contains("Closing");
        assertThat(session.explain(join.formatted("b.cart = 2"))).doesNotContain("Closing");
    }

    @Test
    void localRowtimesAndInstantsDifferByTheTimeZone() {
        session.create(table("a", List.of()))
                .create(TestTable.of("b", "id BIGINT, ts TIMESTAMP_LTZ(3)").with(WATERMARK))
                .create(table("c", List.of()))
                .set("table.local-time-zone", "Asia/Tokyo")
                .set("weir.keys.order.lifetime", "1 h");

        session.set("weir.keys.order.columns", "a.id, b.id");
        assertThat(session.explain("SELECT v FROM a JOIN b USING (id)")).contains("is 10 h past");
        session.set("weir.keys.order.columns", "a.id, c.id");
        assertThat(session.explain("SELECT a.v FROM a JOIN c USING (id)")).contains("is 1 h past");
    }
}
