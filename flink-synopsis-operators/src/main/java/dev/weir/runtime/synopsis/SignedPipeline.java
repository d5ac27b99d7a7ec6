package dev.weir.runtime.synopsis;

import static org.apache.flink.runtime.state.KeyGroupRangeAssignment.DEFAULT_LOWER_BOUND_MAX_PARALLELISM;

import dev.weir.core.synopsis.SignedGroups;
import dev.weir.core.synopsis.SignedJoin;
import dev.weir.core.synopsis.Weighing;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.PartitionKey;
import dev.weir.runtime.RowReader;
import dev.weir.runtime.RowWriter;
import dev.weir.runtime.state.TupleTypeInfo;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.streaming.runtime.partitioner.KeyGroupStreamPartitioner;
import org.apache.flink.table.data.RowData;

/**
 * Wires the operators of a signed join or aggregate.
 *
 * <pre>
 * input -> reduce -+
 *                  +-> join            input -> reduce -> aggregate
 * input -> reduce -+
 * </pre>
 *
 * @param format describes the state, which a job with another one refuses
 * @param flushInterval the longest that a row waits before the shuffle
 */
public record SignedPipeline(
        String format, Duration flushInterval, SynopsisPipeline.Labeller labeller) {
    public static final int NO_WEIGHTS = -1;

    /**
     * The rows of one input, and how to read their cells.
     *
     * @param weightsField {@link #NO_WEIGHTS} unless the rows are results of a signed join
     */
    public record Input(
            Transformation<RowData> rows, RowReader<RowData> reader, int cells, int weightsField) {}

    public Transformation<RowData> join(
            SignedJoin.Spec spec,
            List<Input> inputs,
            RowWriter<RowData> writer,
            TypeInformation<RowData> type) {
        int keys = spec.nullsMatch().size();
        var join =
                new TwoInputTransformation<>(
                        shuffled(inputs.get(0), spec.sides().get(0), keys, "left-reduce"),
                        shuffled(inputs.get(1), spec.sides().get(1), keys, "right-reduce"),
                        "join",
                        new SignedJoinOperator(spec, format, writer),
                        type,
                        ExecutionConfig.PARALLELISM_DEFAULT,
                        false);
        join.setStateKeySelectors(keyOf(keys), keyOf(keys));
        join.setStateKeyType(TupleTypeInfo.INSTANCE);
        return finished(join, keys, "join");
    }

    public Transformation<RowData> aggregate(
            SignedGroups.Spec spec,
            Input input,
            RowWriter<RowData> writer,
            boolean sendsUpdateBefore,
            TypeInformation<RowData> type) {
        int keys = spec.input().columns();
        var aggregate =
                new OneInputTransformation<>(
                        shuffled(input, spec.input(), keys, "reduce"),
                        "aggregate",
                        new SignedAggregateOperator(spec, format, writer, sendsUpdateBefore),
                        type,
                        ExecutionConfig.PARALLELISM_DEFAULT,
                        false);
        aggregate.setStateKeySelector(keyOf(keys));
        aggregate.setStateKeyType(TupleTypeInfo.INSTANCE);
        return finished(aggregate, keys, "aggregate");
    }

    private Transformation<RowData> finished(Transformation<RowData> step, int keys, String role) {
        if (keys == 0) {
            step.setParallelism(1);
            step.setMaxParallelism(1);
        }
        labeller.label(step, role);
        return step;
    }

    private Transformation<Tuple> shuffled(Input input, Weighing weighing, int keys, String role) {
        var reduce =
                new OneInputTransformation<>(
                        input.rows(),
                        role,
                        new SignedReduceOperator(input, weighing, flushInterval),
                        TupleTypeInfo.INSTANCE,
                        input.rows().getParallelism(),
                        false);
        reduce.setChainingStrategy(ChainingStrategy.ALWAYS);
        labeller.label(reduce, role);
        return new PartitionTransformation<>(
                reduce,
                new KeyGroupStreamPartitioner<>(keyOf(keys), DEFAULT_LOWER_BOUND_MAX_PARALLELISM));
    }

    private static PartitionKey keyOf(int keys) {
        return new PartitionKey(IntStream.range(0, keys).toArray());
    }
}
