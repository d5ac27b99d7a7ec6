package dev.weir.planner.sliding;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Answer;
import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Enough rows for rounds of eviction, under short, wide and hot keys, against DuckDB. */
@Tag("thorough")
class BusyJoinsITCase {
    private static final int ROWS = 15_000;
    private static final LocalDateTime START = LocalDateTime.of(2024, 1, 1, 0, 0);
    private static final String QUERY =
            """
            SELECT l.v, r.v FROM l JOIN r ON l.k = r.k
            AND l.ts BETWEEN r.ts - INTERVAL '2' SECOND AND r.ts AND l.v BETWEEN r.v - 9 AND r.v + 9
            """;
    private static final TestTable L = table("l", 1);
    private static final TestTable R = table("r", 2);
    private static Map<String, Integer> expected;

    private final Session session =
            new Session().set("weir.late-rows", "fail").set("pipeline.object-reuse", "true");

    private static TestTable table(String name, long seed) {
        Random random = new Random(seed);
        return TestTable.of(name, "k STRING, v INT, ts TIMESTAMP(3)")
                .with("WATERMARK FOR ts AS ts - INTERVAL '1' SECOND")
                .holding(IntStream.range(0, ROWS).mapToObj(i -> row(i, random)).toList());
    }

    private static Row row(int index, Random random) {
        int id = random.nextInt(20) == 0 ? 0 : random.nextInt(1_500);
        return Row.of(
                id == 1 ? null : "k".repeat(id % 3 * 20) + id,
                random.nextInt(200),
                START.plus(Duration.ofMillis(index - random.nextInt(50))));
    }

    @BeforeAll
    static void askOracle() throws Exception {
        try (DuckDb oracle = new DuckDb(List.of(L, R))) {
            expected = oracle.answer(QUERY).rows();
        }
        assertThat(expected).hasSizeGreaterThan(1_000);
    }

    @ParameterizedTest
    @CsvSource({"hashmap, false, true", "hashmap, true, false", "rocksdb, false, false"})
    void survivesRescalingAndEmptiesWhenItsInputsGoQuiet(
            String backend, String logs, String isUnaligned) throws Exception {
        session.set("state.backend.type", backend)
                .set("state.changelog.enabled", logs)
                .set("execution.checkpointing.unaligned.enabled", isUnaligned)
                .set("parallelism.default", "2");
        try (SteppedJob job = new SteppedJob(session, L, R)) {
            PlannedQuery planned = job.add(QUERY);
            assertThat(planned.operators()).contains("SlidingJoin");
            send(job.start(), 0).checkpoint();
            String snapshot = send(job, 1).checkpoint();
            send(job, 2).rescale(3).restore(snapshot);
            job.watermark("l", START.plusSeconds(30)).watermark("r", START.plusSeconds(30));
            job.await(() -> planned.metric("entriesHeld") == 0).settle();
            assertThat(planned.answer().rows()).isEqualTo(expected);
        }
    }

    private static SteppedJob send(SteppedJob job, int third) throws Exception {
        return job.sendInTurns(
                List.of(L, R).stream()
                        .map(
                                all ->
                                        all.holding(
                                                all.rows()
                                                        .subList(
                                                                third * ROWS / 3,
                                                                (third + 1) * ROWS / 3)))
                        .toList(),
                Duration.ofMillis(50));
    }

    /** There, selecting another key clears the state. */
    @Test
    void runsInBatchExecution() throws Exception {
        var tables = session.create(L).create(R).environment();
        assertThat(tables.explainSql(QUERY)).contains("SlidingJoin");
        var changes = tables.toChangelogStream(tables.sqlQuery(QUERY));
        session.streams().setRuntimeMode(RuntimeExecutionMode.BATCH);

        Answer answer = new Answer();
        changes.executeAndCollect(10 * ROWS).forEach(answer::apply);
        assertThat(answer.rows()).isEqualTo(expected);
    }
}
