package dev.weir.cli.demo;

import dev.weir.Weir;
import dev.weir.WeirOptions;
import dev.weir.cli.session.Session;
import dev.weir.report.QueryReport;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.SerializedThrowable;
import org.jspecify.annotations.Nullable;

/** Runs a query on the flights and measures it. Only {@code weir.mode} differs between runs. */
final class QueryMeter {

    private static final long POLL_MILLIS = 5;

    private final Session session;
    private final MiniCluster cluster;
    private final FlightsData data = new FlightsData();

    QueryMeter(Session session, MiniCluster cluster) {
        this.session = session;
        this.cluster = cluster;
        session.set("pipeline.object-reuse", "true");
        session.set("table.exec.mini-batch.enabled", "true");
        session.set("table.exec.mini-batch.allow-latency", "1 s");
        session.set("table.exec.mini-batch.size", "50000");
    }

    /** The grade of the plan that {@link #measure} runs with Weir on. */
    QueryReport report(String sql) {
        return withReplay(
                WeirOptions.Mode.REWRITE, replay -> Weir.check(session.environment(), sql));
    }

    Measurement measure(String sql, WeirOptions.Mode mode) {
        return withReplay(
                mode, replay -> new Run(replay, plan(sql, replay), Feed::inHalves).measure());
    }

    /** Runs a query on Weir with its streams in step by event time, as live ones would be. */
    SteppedRun measureInStep(String sql) {
        return withReplay(
                WeirOptions.Mode.REWRITE,
                replay ->
                        new Run(
                                        replay,
                                        plan(sql, replay),
                                        feeds -> Feed.inSteps(feeds, SteppedRun.STEP_ROWS))
                                .measureInStep());
    }

    private <T> T withReplay(WeirOptions.Mode mode, Function<Replay, T> work) {
        session.set(WeirOptions.MODE.key(), mode.toString());
        try (Replay replay = Replay.open()) {
            session.environment().loadModule(ReplayTables.NAME, new ReplayTables(data, replay));
            return work.apply(replay);
        } finally {
            session.environment().unloadModule(ReplayTables.NAME);
        }
    }

    private JobGraph plan(String sql, Replay replay) {
        var tables = session.environment();
        tables.toChangelogStream(tables.sqlQuery(sql)).sinkTo(new AnswerSink(replay.id()));
        return tables.execEnv().getStreamGraph().getJobGraph();
    }

    /** One job, from its submission to its end. */
    private final class Run {

        private final Replay replay;
        private final int parts;
        private final JobID job;
        private final CompletableFuture<JobResult> result;

        Run(Replay replay, JobGraph graph, Function<List<Feed>, List<List<Integer>>> cutter) {
            this.replay = replay;
            this.parts = replay.cut(cutter);
            this.job = cluster.submitJob(graph).join().getJobID();
            this.result = cluster.requestJobResult(job);
        }

        Measurement measure() {
            poll(graph -> isRunning(graph) ? graph : null);
            long start = System.nanoTime();
            long half = sendAndCheckpoint(0);
            long all = sendAndCheckpoint(1);
            Duration time = Duration.ofNanos(System.nanoTime() - start);
            long halfBytes = checkpointBytes(half);
            long allBytes = checkpointBytes(all);
            finish();
            return new Measurement(replay.inputRows(), halfBytes, allBytes, time, replay.answer());
        }

        /** Waiting for a checkpoint keeps one stream from running ahead in Flink's buffers. */
        SteppedRun measureInStep() {
            poll(graph -> isRunning(graph) ? graph : null);
            long peak = 0;
            for (int part = 0; part < parts; part++) {
                sendAndCheckpoint(part);
                peak = Math.max(peak, HeldRows.of(job));
            }
            finish();
            return new SteppedRun(peak, replay.answer());
        }

        private void finish() {
            replay.ended().complete(null);
            result.join();
            rethrowFailure();
        }

        /** The barrier follows the last row, so the checkpoint ends only when all work is done. */
        private long sendAndCheckpoint(int part) {
            await(replay.release(part));
            return await(cluster.triggerCheckpoint(job, CheckpointType.CONFIGURED));
        }

        private long checkpointBytes(long id) {
            return poll(
                    graph -> {
                        AbstractCheckpointStats stats =
                                graph.getCheckpointStatsSnapshot()
                                        .getHistory()
                                        .getCheckpointById(id);
                        return stats != null && stats.getStatus().isCompleted()
                                ? stats.getStateSize()
                                : null;
                    });
        }

        /** Looks at the job until the probe finds something. */
        private <T> T poll(Function<AccessExecutionGraph, @Nullable T> probe) {
            T found = probe.apply(await(cluster.getExecutionGraph(job)));
            while (found == null) {
                await(
                        new CompletableFuture<Boolean>()
                                .completeOnTimeout(true, POLL_MILLIS, TimeUnit.MILLISECONDS));
                found = probe.apply(await(cluster.getExecutionGraph(job)));
            }
            return found;
        }

        /** Waits for a step, unless the job fails first. */
        private <T> T await(CompletableFuture<T> step) {
            CompletableFuture.anyOf(result, step).join();
            rethrowFailure();
            return step.join();
        }

        private void rethrowFailure() {
            if (result.isDone() && !result.join().isSuccess()) {
                SerializedThrowable cause = result.join().getSerializedThrowable().orElse(null);
                throw new CompletionException("The job did not finish.", cause);
            }
        }
    }

    private static boolean isRunning(AccessExecutionGraph graph) {
        boolean hasTasks = false;
        for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
            if (task.getExecutionState() != ExecutionState.RUNNING) {
                return false;
            }
            hasTasks = true;
        }
        return hasTasks;
    }
}
