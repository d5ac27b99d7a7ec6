package dev.weir.runtime.synopsis;

import static org.apache.flink.runtime.state.KeyGroupRangeAssignment.DEFAULT_LOWER_BOUND_MAX_PARALLELISM;

import dev.weir.core.analysis.Layout;
import dev.weir.core.query.Query;
import dev.weir.core.query.Selection;
import dev.weir.core.query.Size;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.PartitionKey;
import dev.weir.runtime.RowReader;
import dev.weir.runtime.RowWriter;
import dev.weir.runtime.state.TupleTypeInfo;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.transformations.KeyedMultipleInputTransformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.runtime.partitioner.KeyGroupStreamPartitioner;

/**
 * Wires the operators of one join.
 *
 * <pre>
 * input -> reduce -+
 *                  +-> join [-> reduce -> distinct]
 * input -> reduce -+
 * </pre>
 *
 * <p>The bracketed pass runs only if a DISTINCT result can arise in several partitions.
 */
public final class SynopsisPipeline {
    private final Layout layout;
    private final JoinSettings settings;
    private final Labeller labeller;

    /** The records of one stream, and how to read them. */
    public record Input<T>(Transformation<T> records, RowReader<T> reader) {}

    /** Gives each step its name and UID. */
    public interface Labeller {
        /** The role is made of lower-case letters and hyphens, and is unique in the pipeline. */
        void label(Transformation<?> step, String role);
    }

    /**
     * Prepares the pipeline. The flush interval is shared out among the steps that hold rows back.
     */
    public SynopsisPipeline(Query query, JoinSettings settings, Labeller labeller) {
        this.layout = Layout.of(query);
        this.labeller = labeller;
        boolean holdsTwice =
                layout.repeatsAcrossPartitions()
                        || query.selection().kind() == Selection.Kind.AGGREGATE;
        long share = settings.flushInterval().toMillis() / (holdsTwice ? 2 : 1);
        this.settings = settings.withFlushInterval(Duration.ofMillis(share));
    }

    public <R> Transformation<R> build(
            List<Input<?>> inputs, RowWriter<R> writer, TypeInformation<R> type) {
        if (!layout.repeatsAcrossPartitions()) {
            return stage("join", layout, layout.entries(), inputs, writer, type);
        }
        Transformation<Tuple> candidates =
                stage(
                        "join",
                        layout,
                        layout.firstPassEntries(),
                        inputs,
                        row -> row,
                        TupleTypeInfo.INSTANCE);
        RowReader<Tuple> reader = (candidate, row) -> row.setAll(candidate);
        List<Input<?>> second = List.of(new Input<>(candidates, reader));
        return stage("distinct", layout.secondPass(), layout.results(), second, writer, type);
    }

    private <R> Transformation<R> stage(
            String role,
            Layout stageLayout,
            Size maxEntries,
            List<Input<?>> inputs,
            RowWriter<R> writer,
            TypeInformation<R> type) {
        Query query = stageLayout.query();
        boolean isSingle = stageLayout.partitionOf(0).isEmpty();
        KeyedMultipleInputTransformation<R> join =
                new KeyedMultipleInputTransformation<>(
                        role,
                        new SynopsisJoinOperator.Factory<>(query, maxEntries, writer, settings),
                        type,
                        isSingle ? 1 : ExecutionConfig.PARALLELISM_DEFAULT,
                        isSingle,
                        TupleTypeInfo.INSTANCE);
        if (isSingle) {
            join.setMaxParallelism(1);
        }
        labeller.label(join, role);
        for (int stream = 0; stream < inputs.size(); stream++) {
            Transformation<Tuple> reduced = reduce(query, stream, inputs.get(stream));
            labeller.label(reduced, role + "-reduce-" + letters(stream));
            PartitionKey key = new PartitionKey(query.cellsOf(stageLayout.partitionOf(stream)));
            KeyGroupStreamPartitioner<Tuple, Tuple> byKey =
                    new KeyGroupStreamPartitioner<>(key, DEFAULT_LOWER_BOUND_MAX_PARALLELISM);
            join.addInput(new PartitionTransformation<>(reduced, byKey), key);
        }
        return join;
    }

    private <T> Transformation<Tuple> reduce(Query query, int stream, Input<T> input) {
        OneInputTransformation<T, Tuple> reduce =
                new OneInputTransformation<>(
                        input.records(),
                        "reduce",
                        new ReduceOperator<>(query, stream, input.reader(), settings),
                        TupleTypeInfo.INSTANCE,
                        input.records().getParallelism(),
                        false);
        reduce.setChainingStrategy(ChainingStrategy.ALWAYS);
        return reduce;
    }

    /** Flink allows no digits in the name of a transformation. */
    private static String letters(int number) {
        return (number < 26 ? "" : letters(number / 26 - 1)) + (char) ('a' + number % 26);
    }
}
