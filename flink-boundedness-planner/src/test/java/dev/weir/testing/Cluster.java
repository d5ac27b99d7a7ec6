package dev.weir.testing;

import java.util.List;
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
    private static final InMemoryReporter REPORTER = InMemoryReporter.createWithRetainedMetrics();

    private Cluster() {}

    public static MiniClusterExtension extension() {
        Configuration config = REPORTER.addToConfiguration(new Configuration());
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
        return REPORTER.findMetrics(job, "\\." + metric + "$").values().stream()
                .mapToLong(Cluster::valueOf)
                .sum();
    }

    private static long valueOf(Metric metric) {
        return metric instanceof Counter counter
                ? counter.getCount()
                : ((Number) ((Gauge<?>) metric).getValue()).longValue();
    }
}
