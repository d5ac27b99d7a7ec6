package dev.weir.planner.synopsis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Answer;
import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The shuffles after a reduction, under job settings that Weir's planner does not see. */
@Tag("thorough")
class ReducedShufflesITCase {
    private static final String DISTINCT =
            "SELECT DISTINCT s.k FROM s JOIN t ON s.k = t.k WHERE s.k BETWEEN 0 AND 20";
    private static final String SIGNED =
            "SELECT t.v, COUNT(*), SUM(s.v) FROM s LEFT JOIN t ON s.k = t.k GROUP BY t.v";

    private static final TestTable S = table("s", 1);
    private static final TestTable T = table("t", 2);

    private static TestTable table(String name, long seed) {
        Random random = new Random(seed);
        return TestTable.of(name, "k INT, v INT")
                .holding(
                        Stream.generate(() -> Row.of(random.nextInt(40), random.nextInt(5)))
                                .limit(60)
                                .toList());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {DISTINCT + "|SynopsisJoin", SIGNED + "|SignedJoin"})
    void aStreamingPlanRunsInBatchExecution(String query, String operator) throws Exception {
        Session session = new Session().create(S).create(T);
        var tables = session.environment();
        assertThat(tables.explainSql(query)).contains(operator);
        var changes = tables.toChangelogStream(tables.sqlQuery(query));
        session.streams().setRuntimeMode(RuntimeExecutionMode.BATCH);

        Answer answer = new Answer();
        changes.executeAndCollect(10_000).forEach(answer::apply);
        assertThat(answer.rows()).isEqualTo(expected(query));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {DISTINCT + "|SynopsisJoin", SIGNED + "|SignedJoin"})
    void resultsDoNotWaitForTheJobsBufferTimeout(String query, String operator) throws Exception {
        Session session = new Session().set("execution.buffer-timeout.interval", "1 h");
        Map<String, Integer> expected = expected(query);
        try (SteppedJob job = new SteppedJob(session, S, T)) {
            PlannedQuery planned = job.add(query);
            assertThat(planned.operators()).contains(operator);
            job.start()
                    .send("s", S.rows().toArray(Row[]::new))
                    .send("t", T.rows().toArray(Row[]::new))
                    .await(() -> planned.answer().rows().equals(expected));
        }
    }

    private static Map<String, Integer> expected(String query) throws Exception {
        try (DuckDb oracle = new DuckDb(List.of(S, T))) {
            return oracle.answer(query).rows();
        }
    }
}
