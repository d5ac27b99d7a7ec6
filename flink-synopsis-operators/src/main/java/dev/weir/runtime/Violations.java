package dev.weir.runtime;

import dev.weir.core.query.Query;
import dev.weir.core.synopsis.Breach;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.util.FlinkRuntimeException;

/** Counts the rows that contradict a declaration, and fails the job unless told to drop them. */
final class Violations {
    private final Query query;
    private final JoinSettings settings;
    private final LastingCounter counter;

    Violations(Query query, JoinSettings settings, MetricGroup metrics, OperatorStateStore store)
            throws Exception {
        this.query = query;
        this.settings = settings;
        this.counter = metrics.counter("numViolations", new LastingCounter("violations", store));
    }

    void save() throws Exception {
        counter.save();
    }

    /** Adds the count to the job's result, if the query relies on a declaration. */
    void publish(RuntimeContext context, StreamConfig operator) {
        if (!query.declarations().isEmpty()) {
            context.getLongCounter("weir/" + operator.getOperatorName() + "/violations")
                    .add(counter.getCount());
        }
    }

    void report(Breach breach, long rows) {
        counter.inc(rows);
        if (settings.dropsViolations()) {
            return;
        }
        int column = breach.declaration().column();
        String problem =
                breach.oneTooMany()
                        ? "one more than its declared max-distinct of "
                                + breach.declaration().maxDistinct()
                        : "outside its declared domain";
        throw new FlinkRuntimeException(
                query.column(column).name()
                        + " has the value "
                        + settings.printer().print(column, breach.value())
                        + ", which is "
                        + problem
                        + ". Correct the declaration, or set 'weir.on-violation' to 'drop' to drop"
                        + " and count such rows.");
    }
}
