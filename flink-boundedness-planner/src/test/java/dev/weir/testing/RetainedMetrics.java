package dev.weir.testing;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Keeps the metrics of jobs until their test ends. Each holds on to its whole task, so those of all
 * tests would fill the heap. Flink and JUnit both find it as a service.
 */
public final class RetainedMetrics
        implements MetricReporterFactory, MetricReporter, AfterEachCallback {
    /** By job, and then by name. */
    private static final Map<String, Map<String, Queue<Reported>>> ALL = new ConcurrentHashMap<>();

    record Reported(Map<String, String> variables, Metric metric) {}

    static List<Reported> of(JobID job, String name) {
        Queue<Reported> found = ALL.getOrDefault(job.toString(), Map.of()).get(name);
        return found == null ? List.of() : List.copyOf(found);
    }

    static void forget(JobID job) {
        ALL.remove(job.toString());
    }

    @Override
    public void afterEach(ExtensionContext test) {
        ALL.clear();
    }

    @Override
    public MetricReporter createMetricReporter(Properties properties) {
        return this;
    }

    @Override
    public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
        Map<String, String> variables = group.getAllVariables();
        ALL.computeIfAbsent(
                        variables.getOrDefault("<job_id>", ""), job -> new ConcurrentHashMap<>())
                .computeIfAbsent(name, first -> new ConcurrentLinkedQueue<>())
                .add(new Reported(variables, metric));
    }

    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

    @Override
    public void open(MetricConfig config) {}

    @Override
    public void close() {}
}
