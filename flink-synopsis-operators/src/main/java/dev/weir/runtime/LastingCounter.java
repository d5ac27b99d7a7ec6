package dev.weir.runtime;

import dev.weir.runtime.state.StoredTotal;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.metrics.SimpleCounter;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;

/** A counter that outlives a restore. */
final class LastingCounter extends SimpleCounter {
    private final StoredTotal stored;

    LastingCounter(String stateName, OperatorStateStore store) throws Exception {
        stored = new StoredTotal(stateName);
        stored.restore(store);
        inc(stored.restored());
    }

    void save() throws Exception {
        stored.save(getCount());
    }

    /** Adds a loss to the job's result, where it is summed over the subtasks. */
    void publish(AbstractStreamOperator<?> operator, String measure) {
        operator.getRuntimeContext()
                .getLongCounter(
                        "weir/" + operator.getOperatorConfig().getOperatorName() + "/" + measure)
                .add(getCount());
    }
}
