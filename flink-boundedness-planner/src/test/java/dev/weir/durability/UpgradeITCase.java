package dev.weir.durability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Restores what an earlier build wrote, in a job that is planned from its SQL again. */
class UpgradeITCase {
    private static final Path FIXTURES = Path.of("src/test/fixtures/from-sql").toAbsolutePath();
    private static final String ON_TIME = "SET 'weir.late-rows' = 'fail';";

    private static final Scenario MINI_BATCH =
            scenario(
                    "mini-batch",
                    ON_TIME
                            + "SET 'table.exec.mini-batch.enabled' = 'true';"
                            + "SET 'table.exec.mini-batch.allow-latency' = '1 s';"
                            + "SET 'table.exec.mini-batch.size' = '50';",
                    """
                    SELECT s.g, COUNT(*) FROM s JOIN t ON s.k = t.k
                    AND t.ts BETWEEN s.ts AND s.ts + INTERVAL '60' SECOND GROUP BY s.g
                    """);

    static List<Scenario> format1() {
        return List.of(
                scenario(
                        "floats",
                        "",
                        """
                        SELECT a.k, SUM(CAST(a.f * b.f AS DOUBLE)) FROM wide_s a, wide_t b
                        WHERE a.k = b.k GROUP BY a.k
                        """),
                scenario(
                        "finer-key",
                        "",
                        """
                        SELECT a.due, COUNT(*), MAX(b.v) FROM wide_s a, wide_t b
                        WHERE a.due = b.fine AND a.due
                        BETWEEN TIMESTAMP '2024-01-01 00:00:10' AND TIMESTAMP '2024-01-01 00:00:20'
                        GROUP BY a.due
                        """),
                scenario(
                        "top-one",
                        "",
                        """
                        SELECT g, k, most, n FROM (
                          SELECT *, ROW_NUMBER() OVER (PARTITION BY g ORDER BY most DESC) AS place
                          FROM (SELECT g, k, MAX(v * 1000 + id) AS most, MIN(g + k) AS n
                            FROM (SELECT id, g, k, v FROM s
                              UNION ALL SELECT id + 600, g, k, v * 2000 FROM t)
                            GROUP BY g, k))
                        WHERE place = 1
                        """),
                scenario(
                        "unique",
                        ON_TIME
                                + "SET 'weir.tables.s.unique' = 'id';"
                                + "SET 'weir.tables.t.unique' = 'id';",
                        """
                        SELECT s.v, t.v FROM s JOIN t ON s.id = t.id
                        AND t.ts BETWEEN s.ts - INTERVAL '40' SECOND AND s.ts + INTERVAL '40' SECOND
                        """),
                MINI_BATCH);
    }

    @ParameterizedTest
    @MethodSource("format1")
    void resumesFromFormat1(Scenario scenario) throws Exception {
        try (FeedJob job = new FeedJob(scenario).from(uriOf(scenario.name()))) {
            scenario.verify(job.start().finish());
        }
    }

    /** {@code -Dweir.write-fixtures} writes those that are missing. */
    @ParameterizedTest
    @ValueSource(strings = {"sliding-outer", "closing-minutes"})
    void resumesWithTheClocksOfFormat2(String name, @TempDir Path scratch) throws Exception {
        Scenario scenario = Scenario.named(name);
        Path fixture = FIXTURES.resolve("format-2-" + name);
        if (Boolean.getBoolean("weir.write-fixtures") && !Files.exists(fixture)) {
            try (FeedJob job = new FeedJob(scenario)) {
                FixturesITCase.savingInOneFile(job, scratch);
                FixturesITCase.save(job.start(), scratch, Files.createDirectories(fixture));
            }
        }
        try (FeedJob job = new FeedJob(scenario).on("hashmap", 2)) {
            scenario.verify(job.from(fixture.toUri().toString()).start().finish());
        }
    }

    @Test
    void regularJoinRefusesTheStateOfTheIntervalJoinThatItRepairs() throws Exception {
        Scenario scenario =
                scenario(
                        "misread-band",
                        "",
                        """
                        SELECT s.id, t.id FROM s JOIN t ON s.k = t.k
                        AND EXTRACT(MINUTE FROM t.ts) >= EXTRACT(MINUTE FROM s.ts)
                        AND EXTRACT(MINUTE FROM t.ts) < EXTRACT(MINUTE FROM s.ts) + 2
                        """);
        try (FeedJob job = new FeedJob(scenario).from(uriOf(scenario.name()))) {
            assertThatThrownBy(() -> job.start().finish())
                    .hasStackTraceContaining("Cannot map checkpoint/savepoint state");
        }
        try (FeedJob job = new FeedJob(scenario)) {
            scenario.verify(job.startPlan(job.compile()).finish());
        }
    }

    /** The savepoint is of a job that ran from SQL. The same build has compiled the plan. */
    @Test
    void refusedSavepointResumesUnderThePlanOfItsRelease() throws Exception {
        Scenario scenario =
                scenario(
                        "finer-maximum",
                        "",
                        """
                        SELECT a.k, MAX(a.c)
                        FROM (SELECT k, CAST(due AS TIMESTAMP(6)) AS c FROM wide_s) a, wide_t b
                        WHERE a.k = b.k GROUP BY a.k
                        """);
        try (FeedJob job = new FeedJob(scenario).from(uriOf(scenario.name()))) {
            assertThatThrownBy(() -> job.start().finish())
                    .hasStackTraceContaining("belongs to another");
        }
        String plan = Files.readString(FIXTURES.resolve(scenario.name()).resolve("plan.json"));
        try (FeedJob job = new FeedJob(scenario).from(uriOf(scenario.name()))) {
            job.set("table.exec.uid.generation", "DISABLED").set("weir.stable-uids", "true");
            scenario.verify(job.startPlan(plan).finish());
        }
    }

    /** Flink can make UIDs from these ids, so a gap would change those after it. */
    @Test
    void miniBatchTimerUsesUpNoIdOfFlinks() throws Exception {
        try (FeedJob job = new FeedJob(MINI_BATCH)) {
            assertThat(job.compile())
                    .containsPattern(
                            Pattern.compile(
                                    "\"id\" ?: ?-\\d+,\\s*\"type\" ?: ?\"[a-z-]*mini-batch-timer"));
        }
    }

    @Test
    void compiledTopOnePassesOnEveryUpdateOfItsBestRow() throws Exception {
        Scenario scenario =
                scenario(
                        "counted-top-one",
                        "",
                        """
                        SELECT g, most, n FROM (
                          SELECT *, ROW_NUMBER() OVER (PARTITION BY g ORDER BY most DESC) AS place
                          FROM (SELECT g, MOD(k, 3) AS k, MAX(v * 1000 + id) AS most,
                            COUNT(*) AS n FROM s GROUP BY g, MOD(k, 3)))
                        WHERE place = 1
                        """);
        try (FeedJob job = new FeedJob(scenario)) {
            scenario.verify(job.startPlan(job.compile()).finish());
        }
    }

    private static Scenario scenario(String name, String options, String query) {
        return new Scenario("format-1-" + name, "", options, query, query, false);
    }

    private static String uriOf(String fixture) {
        return FIXTURES.resolve(fixture).toUri().toString();
    }
}
