package dev.weir.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Cluster;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Restores what an earlier build wrote, so that no change breaks users' plans and savepoints
 * unnoticed. {@code -Dweir.write-fixtures} writes those that are missing.
 */
class FixturesITCase {
    private static final Path FIXTURES = Path.of("src/test/fixtures").toAbsolutePath();

    /** It has each of the nodes that close a key by its lifetime, but for the sink's. */
    private static final String BY_ID =
            """
            SELECT s.id, s.v, n, COUNT(*) FROM s LEFT JOIN
            (SELECT id, MAX(v) AS n FROM t WHERE g < 15 GROUP BY id) u ON s.id = u.id
            GROUP BY s.id, s.v, n
            """;

    /** Its keys have a UUID, and a text in each alphabet that pages of records pack. */
    private static final String BY_TEXTS =
            """
            SELECT id, COUNT(*), SUM(v) FROM (SELECT * FROM s UNION ALL SELECT * FROM t) u
            GROUP BY id,
            '123e4567-e89b-12d3-a456-4266141' || CAST(10000 + k AS VARCHAR),
            CASE MOD(id, 4) WHEN 0 THEN 'abcdef' WHEN 1 THEN 'ABCDEF' WHEN 2 THEN 'order-'
            ELSE 'no. 1/' END || CAST(1000 + g AS VARCHAR)
            """;

    /** All partners of a row come while it lives, so the frozen result is SQL's. */
    private static final String NEAR_IDS =
            "SELECT s.id, t.id FROM s FULL JOIN t ON s.k = t.k AND ABS(s.id - t.id) <= 40";

    private static final String ON_IDS = "SELECT s.v, t.v FROM s JOIN t ON s.id = t.id";

    private static final String OUTER =
            "SELECT s.v, t.v FROM s FULL JOIN t ON s.id = t.id AND s.g > t.g";

    /** A row without a partner is returned by a timer. */
    private static final String IN_BAND =
            OUTER + " AND t.ts BETWEEN s.ts AND s.ts + INTERVAL '20' SECOND";

    /** The last row before the savepoint has the time of a stand-in, so its key is undated. */
    private static final String ADOPTED =
            "SET 'weir.adopt.operators' = '*'; SET 'weir.adopt.stored-until' = '2024-01-01"
                    + " 00:04:58';";

    private static final String BOTH_KINDS = NEAR_IDS + " UNION ALL SELECT DISTINCT id, k FROM s";

    /** With and without groups that close. They are small enough for sketches to be exact. */
    private static final String SKETCHES =
            """
            SELECT COUNT(DISTINCT k), %1$s FROM s GROUP BY MOD(id, 3)
            UNION ALL SELECT COUNT(DISTINCT k), %1$s FROM t GROUP BY %2$s
            """;

    static Stream<Scenario> scenarios() {
        String lifetime =
                "SET 'weir.keys.id.columns' = 's.id, t.id'; SET 'weir.keys.id.lifetime' = '30 s';";
        String frozen =
                "SET 'weir.keys.id.columns' = 's.id'; SET 'weir.keys.id.lifetime' = '2 min'; SET"
                        + " 'weir.fallback.freeze' = 'true';";
        String adopted =
                """
                SET 'weir.late-rows' = 'fail';
                SET 'weir.tables.s.unique' = 'id';
                SET 'weir.tables.t.references.s.columns' = 'id';
                SET 'weir.tables.t.references.s.max-before' = '5 s';
                SET 'weir.tables.t.references.s.max-after' = '40 s';
                SET 'weir.adopt.operators' = '*';
                SET 'weir.adopt.stored-until' = '2024-01-01 00:04:50';
                """;
        return Stream.concat(
                Scenario.all().stream(),
                Stream.of(
                        new Scenario(
                                "closing-join", "ClosingAggregate", lifetime, BY_ID, BY_ID, false),
                        new Scenario(
                                "closing-pages", "ClosingAggregate", lifetime, BY_ID, BY_ID, false),
                        new Scenario(
                                "closing-texts",
                                "ClosingAggregate",
                                lifetime,
                                BY_TEXTS,
                                BY_TEXTS,
                                false),
                        new Scenario(
                                "sliding-budget",
                                "SlidingJoin",
                                "SET 'weir.fallback.memory' = '4 mb';",
                                ON_IDS,
                                ON_IDS,
                                false),
                        new Scenario(
                                "sliding-adopted", "SlidingJoin", adopted, OUTER, OUTER, false),
                        new Scenario(
                                "sliding-without-timers",
                                "SlidingJoin",
                                "SET 'weir.late-rows' = 'fail';",
                                IN_BAND,
                                IN_BAND,
                                false),
                        new Scenario(
                                "sketches",
                                "ClosingAggregate",
                                "SET 'weir.late-rows' = 'fail'; SET 'weir.fallback.distinct-error'"
                                        + " = '0.01';",
                                SKETCHES.formatted(
                                        "APPROX_QUANTILE(v, 0.5), APPROX_HISTOGRAM(v,"
                                                + " 1)[1].estimate, APPROX_TOP_K(g, 1)[1].estimate",
                                        "FLOOR(ts TO HOUR), MOD(id, 3)"),
                                SKETCHES.formatted(
                                        "quantile_disc(v, 0.5), COUNT(v),"
                                                + " list_max(map_values(histogram(g)))",
                                        "MOD(id, 3)"),
                                false),
                        new Scenario("freezing-join", "Join", frozen, NEAR_IDS, NEAR_IDS, false),
                        new Scenario(
                                "adopted-keys",
                                "ClosingAggregate",
                                frozen + ADOPTED,
                                BOTH_KINDS,
                                BOTH_KINDS,
                                false)));
    }

    @ParameterizedTest
    @MethodSource("scenarios")
    void compiledPlanResumesFromItsSavepoint(Scenario scenario, @TempDir Path scratch)
            throws Exception {
        Path fixture = FIXTURES.resolve(scenario.name());
        Path plan = fixture.resolve("plan.json");
        if (Boolean.getBoolean("weir.write-fixtures") && !Files.exists(fixture)) {
            try (FeedJob job = new FeedJob(scenario)) {
                savingInOneFile(job, scratch);
                Files.createDirectories(fixture);
                Files.writeString(plan, job.compile() + "\n");
                save(job.startPlan(Files.readString(plan)), scratch, fixture);
            }
        }
        try (FeedJob job =
                new FeedJob(scenario).on("rocksdb", 2).from(fixture.toUri().toString())) {
            scenario.verify(job.startPlan(Files.readString(plan)).finish());
            assertThat(job.runsWeir()).isTrue();
        }
    }

    /** These hold a record and a timer for each key, which a restore packs into pages. */
    @Tag("thorough")
    @ParameterizedTest
    @CsvSource({"closing-join, rocksdb", "closing-minutes, hashmap", "adopted-keys, rocksdb"})
    void convertedKeysOutlastACheckpointBeforeAnyRow(
            String name, String backend, @TempDir Path folder) throws Exception {
        Scenario scenario =
                scenarios().filter(each -> each.name().equals(name)).findFirst().orElseThrow();
        String plan = Files.readString(FIXTURES.resolve(name).resolve("plan.json"));
        String snapshot = FIXTURES.resolve(name).toUri().toString();
        try (FeedJob job = new FeedJob(scenario).on(backend, 3).from(snapshot)) {
            job.set("weir.cache.memory", "1 kb").checkpointingUnalignedTo(folder, "1 h");
            snapshot = job.startPlan(plan).sendUpTo(Scenario.ROWS / 2).checkpoint();
        }
        try (FeedJob job = new FeedJob(scenario).on(backend, 2).from(snapshot)) {
            scenario.verify(job.checkpointingUnalignedTo(folder, "1 h").startPlan(plan).finish());
            if (!name.equals("adopted-keys")) {
                assertThat(Cluster.total(job.id(), "entriesHeld")).isZero();
            }
        }
    }

    /** The state is small enough for Flink to put all of it into one file. */
    static void savingInOneFile(FeedJob job, Path scratch) {
        job.set("execution.checkpointing.dir", scratch.toUri().toString())
                .set("execution.checkpointing.data-inline-threshold", "1 mb");
    }

    static void save(FeedJob job, Path scratch, Path fixture) throws Exception {
        Path savepoint =
                Path.of(URI.create(job.sendUpTo(Scenario.ROWS / 2).stopWithSavepoint(scratch)));
        assertThat(savepoint.toFile().list()).containsExactly("_metadata");
        Files.write(
                fixture.resolve("_metadata"), Files.readAllBytes(savepoint.resolve("_metadata")));
    }
}
