package dev.weir.runtime.table;

import dev.weir.runtime.wrapper.WrapperFactory;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.table.runtime.operators.CodeGenOperatorFactory;
import org.apache.flink.table.runtime.operators.aggregate.window.LocalSlicingWindowAggOperator;
import org.apache.flink.table.runtime.operators.wmassigners.WatermarkAssignerOperatorFactory;
import org.jspecify.annotations.Nullable;

/**
 * Tells a generated Calc where its rows go. Only the task knows that, as other statements of a job
 * can read the same Calc.
 */
public final class CalcChain {
    private CalcChain() {}

    /** The Calc within Weir's layers, none of which holds a Calc's rows. Otherwise null. */
    public static @Nullable CodeGenOperatorFactory<?> calcIn(
            @Nullable StreamOperatorFactory<?> factory) {
        return factory != null
                        && WrapperFactory.unwrap(factory) instanceof CodeGenOperatorFactory<?> own
                        && own.getGeneratedClass().getClassName().startsWith("StreamExecCalc$")
                ? own
                : null;
    }

    /** Whether each row is serialized before the next comes, and no operator keeps a part of it. */
    public static boolean endsInShuffles(StreamConfig task, StreamConfig calc, ClassLoader loader) {
        return endsInShuffles(
                calc,
                calc.getChainedOutputs(loader).isEmpty()
                        ? Map.of()
                        : task.getTransitiveChainedTaskConfigs(loader),
                loader);
    }

    private static boolean endsInShuffles(
            StreamConfig operator, Map<Integer, StreamConfig> chain, ClassLoader loader) {
        List<StreamEdge> chained = operator.getChainedOutputs(loader);
        for (StreamEdge edge : chained) {
            StreamConfig next = Objects.requireNonNull(chain.get(edge.getTargetId()));
            StreamOperatorFactory<?> factory = next.getStreamOperatorFactory(loader);
            if (WrapperFactory.unwrap(factory) instanceof SimpleOperatorFactory<?> simple
                    && simple.getOperator() instanceof LocalSlicingWindowAggOperator) {
                // It buffers the bytes of its rows.
                continue;
            }
            boolean keepsNothing =
                    calcIn(factory) != null
                            || WrapperFactory.unwrap(factory)
                                    instanceof WatermarkAssignerOperatorFactory;
            if (!keepsNothing || !endsInShuffles(next, chain, loader)) {
                return false;
            }
        }
        return !chained.isEmpty() || !operator.getOperatorNonChainedOutputs(loader).isEmpty();
    }
}
