package dev.weir.testing;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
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
    private static final Queue<Reported> ALL = new ConcurrentLinkedQueue<>();

    record Reported(String name, Map<String, String> variables, Metric metric) {}

    static List<Reported> of(JobID job, String name) {
        return ALL.stream()
                .filter(
                        each ->
                                each.name().equals(name)
                                        && job.toString().equals(each.variables().get("<job_id>")))
                .toList();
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
        ALL.add(new Reported(name, group.getAllVariables(), metric));
    }

    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

    @Override
    public void open(MetricConfig config) {}

    @Override
    public void close() {}
}
