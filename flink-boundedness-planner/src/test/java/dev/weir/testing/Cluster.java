package dev.weir.testing;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.MiniClusterExtension;

/** The embedded cluster of a test class, and the metrics of its jobs. */
public final class Cluster {
    /** One for each cluster, as a reporter closes with its cluster. */
    private static final List<InMemoryReporter> REPORTERS = new ArrayList<>();

    private Cluster() {}

    public static MiniClusterExtension extension() {
        InMemoryReporter reporter = InMemoryReporter.createWithRetainedMetrics();
        REPORTERS.add(reporter);
        Configuration config = reporter.addToConfiguration(new Configuration());
        for (String key :
                List.of(
                        "jobmanager.bind-host",
                        "taskmanager.bind-host",
                        "taskmanager.host",
                        "rest.bind-address",
                        "rest.address")) {
            config.setString(key, "127.0.0.1");
        }
        // Flink's test utilities would otherwise choose these at random.
        config.setString("state.changelog.enabled", "false");
        config.setString("execution.checkpointing.unaligned.enabled", "false");
        return new MiniClusterExtension(
                new MiniClusterResourceConfiguration.Builder()
                        .setConfiguration(config)
                        .setNumberSlotsPerTaskManager(4)
                        .build());
    }

    /** The sum of a metric over the operators and subtasks of a job. */
    public static long total(JobID job, String metric) {
        Map<String, Metric> ofLastAttempt = new HashMap<>();
        REPORTERS.stream()
                .flatMap(reporter -> reporter.findJobMetricGroups(job, metric).stream())
                .sorted(
                        Comparator.comparing(
                                found ->
                                        Integer.valueOf(
                                                found.f0
                                                        .getAllVariables()
                                                        .get("<task_attempt_num>"))))
                .forEach(
                        found ->
                                ofLastAttempt.put(
                                        found.f0.getAllVariables().get("<operator_id>")
                                                + found.f0.getAllVariables().get("<subtask_index>"),
                                        found.f2));
        if (ofLastAttempt.isEmpty()) {
            throw new AssertionError("The job has no metric " + metric);
        }
        return ofLastAttempt.values().stream().mapToLong(Cluster::valueOf).sum();
    }

    private static long valueOf(Metric metric) {
        return metric instanceof Counter counter
                ? counter.getCount()
                : ((Number) ((Gauge<?>) metric).getValue()).longValue();
    }
}
