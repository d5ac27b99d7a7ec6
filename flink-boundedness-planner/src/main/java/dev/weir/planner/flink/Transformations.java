package dev.weir.planner.flink;

import dev.weir.runtime.flink.KeyPartitioner;
import dev.weir.runtime.flink.ShuffleSerializer;
import dev.weir.runtime.wrapper.Layer;
import dev.weir.runtime.wrapper.PromptWatermarks;
import dev.weir.runtime.wrapper.WrapperFactory;
import java.time.Duration;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.transformations.AbstractMultipleInputTransformation;
import org.apache.flink.streaming.api.transformations.KeyedMultipleInputTransformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.table.runtime.operators.aggregate.window.LocalSlicingWindowAggOperator;
import org.apache.flink.table.runtime.operators.window.tvf.common.WindowAggOperator;
import org.jspecify.annotations.Nullable;

/** Looks into the transformations of a job, whatever their number of inputs. */
public final class Transformations {
    private Transformations() {}

    /** Null for a source, a sink, and what only moves rows about. */
    public static @Nullable StreamOperatorFactory<?> factoryOf(Transformation<?> step) {
        if (step instanceof OneInputTransformation<?, ?> one) {
            return one.getOperatorFactory();
        }
        if (step instanceof TwoInputTransformation<?, ?, ?> two) {
            return two.getOperatorFactory();
        }
        return step instanceof AbstractMultipleInputTransformation<?> several
                ? several.getOperatorFactory()
                : null;
    }

    /** The operator within Weir's layers. Null if it is created only in the task. */
    public static @Nullable StreamOperator<?> operatorOf(Transformation<?> step) {
        StreamOperatorFactory<?> factory = factoryOf(step);
        return factory != null
                        && WrapperFactory.unwrap(factory) instanceof SimpleOperatorFactory<?> simple
                ? simple.getOperator()
                : null;
    }

    /** Null unless it has keyed state. */
    public static @Nullable TypeInformation<?> keyTypeOf(Transformation<?> step) {
        if (step instanceof OneInputTransformation<?, ?> one) {
            return one.getStateKeyType();
        }
        if (step instanceof TwoInputTransformation<?, ?, ?> two) {
            return two.getStateKeyType();
        }
        return step instanceof KeyedMultipleInputTransformation<?> several
                ? several.getStateKeyType()
                : null;
    }

    /** Makes the shuffles in front of a step cheaper. Each row keeps its bytes and its way. */
    public static void speedUpShuffles(Transformation<?> step) {
        for (Transformation<?> input : step.getInputs()) {
            if (input instanceof PartitionTransformation<?> shuffle) {
                FlinkInternals.replacePartitioner(
                        shuffle, KeyPartitioner.replacing(shuffle.getPartitioner()));
                Transformation<?> sender = shuffle.getInputs().get(0);
                if (factoryOf(sender) != null) {
                    FlinkInternals.replaceOutputType(
                            sender, ShuffleSerializer.replacingIn(sender.getOutputType()));
                }
            }
        }
    }

    /** Has the window aggregates below a step send their watermarks without delay. */
    public static void hurryWindowsBelow(Transformation<?> step, Duration flushInterval) {
        for (Transformation<?> below : step.getTransitivePredecessors()) {
            StreamOperator<?> operator = operatorOf(below);
            if ((operator instanceof LocalSlicingWindowAggOperator
                            || operator instanceof WindowAggOperator)
                    && WrapperFactory.find(factoryOf(below), PromptWatermarks.class) == null) {
                wrap(below, new PromptWatermarks(flushInterval));
            }
        }
    }

    /** Puts a layer around its operator, which keeps its place and its id in the job. */
    public static void wrap(Transformation<?> step, Layer layer) {
        FlinkInternals.replaceOperator(
                step, operator -> WrapperFactory.around(operator, step.getInputs().size(), layer));
    }
}
