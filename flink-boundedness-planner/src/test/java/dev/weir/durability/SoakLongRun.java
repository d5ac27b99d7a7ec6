package dev.weir.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Cluster;
import dev.weir.testing.Session;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.table.api.StatementSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Endless input for ten minutes, with all state on the heap. */
class SoakLongRun {
    private static final int SAMPLES = 20;
    private static final Duration BETWEEN_SAMPLES = Duration.ofSeconds(30);

    private static final String TABLE =
            """
            CREATE TABLE %s (
              k INT, v BIGINT, ts AS CAST(CURRENT_ROW_TIMESTAMP() AS TIMESTAMP(3)),
              WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
            ) WITH (
              'connector' = 'datagen', 'rows-per-second' = '1000',
              'fields.k.min' = '0', 'fields.k.max' = '9999')
            """;

    private static final List<String> QUERIES =
            List.of(
                    "SELECT s.k FROM s, t WHERE s.k = t.k AND s.k BETWEEN 0 AND 99",
                    "SELECT DISTINCT s.k FROM s, t WHERE s.k = t.k AND s.v < t.v AND s.k BETWEEN 0"
                            + " AND 999",
                    "SELECT s.k FROM s LEFT JOIN t ON s.k = t.k AND t.ts BETWEEN s.ts AND s.ts +"
                            + " INTERVAL '20' SECOND");

    private record Sample(long checkpointBytes, long heapBytes, long entries) {}

    @Test
    void checkpointsAndHeapStayFlat(@TempDir Path folder) throws Exception {
        Session session =
                new Session()
                        .set("parallelism.default", "2")
                        .set("restart-strategy.type", "none")
                        .set("weir.late-rows", "drop")
                        .set("execution.checkpointing.interval", "10 s")
                        .set("execution.checkpointing.dir", folder.toUri().toString())
                        .execute(TABLE.formatted("s"))
                        .execute(TABLE.formatted("t"))
                        .execute("CREATE TABLE results (k INT) WITH ('connector' = 'blackhole')");
        StatementSet inserts = session.environment().createStatementSet();
        QUERIES.forEach(query -> inserts.addInsertSql("INSERT INTO results " + query));
        JobClient job = inserts.execute().getJobClient().orElseThrow();
        List<Sample> samples = new ArrayList<>();
        while (samples.size() < SAMPLES) {
            Thread.sleep(BETWEEN_SAMPLES.toMillis());
            samples.add(sample(job.getJobID()));
            System.out.println(samples.get(samples.size() - 1));
        }
        // This fails if the job has stopped.
        job.cancel().get();
        Cluster.get().requestJobResult(job.getJobID()).get();

        assertFlat(samples, Sample::checkpointBytes);
        assertFlat(samples, Sample::heapBytes);
    }

    /** Compares the last quarter with the second. The first fills the windows. */
    private static void assertFlat(List<Sample> samples, ToLongFunction<Sample> measure) {
        double early = mean(samples.subList(SAMPLES / 4, SAMPLES / 2), measure);
        assertThat(early).isPositive();
        assertThat(mean(samples.subList(SAMPLES * 3 / 4, SAMPLES), measure))
                .isLessThan(early * 1.1);
    }

    private static double mean(List<Sample> samples, ToLongFunction<Sample> measure) {
        return samples.stream().mapToLong(measure).average().orElseThrow();
    }

    private static Sample sample(JobID job) throws Exception {
        AccessExecutionGraph graph = Cluster.get().getExecutionGraph(job).get();
        System.gc();
        return new Sample(
                graph.getCheckpointStatsSnapshot()
                        .getHistory()
                        .getLatestCompletedCheckpoint()
                        .getStateSize(),
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
                (long) Cluster.total(job, "entriesHeld"));
    }
}
