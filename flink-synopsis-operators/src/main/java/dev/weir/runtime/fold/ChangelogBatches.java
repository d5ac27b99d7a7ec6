package dev.weir.runtime.fold;

import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.flink.JoinRows;
import dev.weir.runtime.wrapper.Wrapped;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.streaming.api.graph.NonChainedOutput;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.runtime.partitioner.KeyGroupStreamPartitioner;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.bundle.trigger.BundleTriggerCallback;
import org.apache.flink.table.runtime.operators.deduplicate.ProcTimeDeduplicateKeepLastRowFunction;
import org.apache.flink.table.runtime.operators.join.stream.AbstractStreamingJoinOperator;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.jspecify.annotations.Nullable;

/** Makes the batch of a closing join, or of a ChangelogNormalize below one. */
public record ChangelogBatches(
        AbstractStreamOperator<RowData> host, Wrapped wrapped, KeyCache cache) {

    /** Null for any other operator. To a sink or a temporal join, each change is a version. */
    @Nullable Batch create(boolean feedsJoin) {
        if (wrapped.operator() instanceof AbstractStreamingJoinOperator join) {
            return join instanceof BundleTriggerCallback
                    ? null
                    : new JoinBatch(cache, JoinRows.paddedInputOf(join), side(0), side(1));
        }
        return feedsJoin
                        && wrapped.operator() instanceof KeyedProcessOperator<?, ?, ?> keyed
                        && keyed.getUserFunction() instanceof ProcTimeDeduplicateKeepLastRowFunction
                ? new UpsertBatch(cache, new HeldChanges(cache, wrapped, 0, rowsOf(0)))
                : null;
    }

    private JoinBatch.Side side(int input) {
        RowDataSerializer rows = rowsOf(input);
        return new JoinBatch.Side(
                new HeldChanges(cache, wrapped, input, rows),
                new JoinRows(
                        host.getKeyedStateBackend(), wrapped.operator(), input, rows.getArity()));
    }

    private RowDataSerializer rowsOf(int input) {
        ClassLoader loader = host.getUserCodeClassloader();
        return (RowDataSerializer)
                host.getOperatorConfig().<RowData>getTypeSerializerIn(input, loader).duplicate();
    }

    /**
     * Whether all rows of an operator that is being set up end in one shuffle. Only the task knows
     * that, as other statements of the job can read them too.
     */
    public static boolean hasOneReader(AbstractStreamOperator<?> host) {
        ClassLoader loader = host.getUserCodeClassloader();
        Map<Integer, StreamConfig> chain =
                host.getContainingTask().getConfiguration().getTransitiveChainedTaskConfigs(loader);
        for (StreamConfig step = host.getOperatorConfig(); ; ) {
            List<StreamEdge> chained =
                    step.getChainedOutputs(loader).stream()
                            .filter(edge -> edge.getOutputTag() == null)
                            .toList();
            List<NonChainedOutput> sent =
                    step.getOperatorNonChainedOutputs(loader).stream()
                            .filter(output -> output.getOutputTag() == null)
                            .toList();
            if (chained.size() + sent.size() != 1) {
                return false;
            }
            if (chained.isEmpty()) {
                return sent.get(0).getPartitioner() instanceof KeyGroupStreamPartitioner;
            }
            step = Objects.requireNonNull(chain.get(chained.get(0).getTargetId()));
        }
    }
}
