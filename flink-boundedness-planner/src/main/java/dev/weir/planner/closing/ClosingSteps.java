package dev.weir.planner.closing;

import dev.weir.config.Settings;
import dev.weir.planner.flink.GeneratedCalcs;
import dev.weir.planner.flink.Options;
import dev.weir.planner.flink.Transformations;
import dev.weir.planner.flink.Ttl;
import dev.weir.planner.nodes.StreamExecDeclarationCheck;
import dev.weir.planner.nodes.StreamExecOwnUid;
import dev.weir.runtime.closing.ClosingLayer;
import dev.weir.runtime.closing.ClosingPlan;
import dev.weir.runtime.fold.FoldingLayer;
import dev.weir.runtime.stamp.EarlierRows;
import dev.weir.runtime.stamp.RecordTimes;
import dev.weir.runtime.wrapper.WrapperFactory;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecEdge;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.runtime.operators.join.stream.AbstractStreamingJoinOperator;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

/** Puts the closing layer around the transformation of a keyed operator. */
public final class ClosingSteps {
    private ClosingSteps() {}

    /** Translates the node below a marker, and shows its keyed operator to the marker. */
    @SuppressWarnings("unchecked") // Every stream exec node returns rows.
    public static Transformation<RowData> translateMarked(
            ExecNode<?> marker, PlannerBase planner, Consumer<Transformation<?>> wrap) {
        ExecEdge edge = marker.getInputEdges().get(0);
        ExecNode<?> keyed = edge.getSource();
        while (keyed instanceof StreamExecOwnUid || keyed instanceof StreamExecDeclarationCheck) {
            keyed = keyed.getInputEdges().get(0).getSource();
        }
        Transformation<?> step = translate(keyed, planner, () -> edge.translateToPlan(planner));
        firstKeyed(keyed, step, planner).ifPresent(wrap);
        return (Transformation<RowData>) step;
    }

    /**
     * Translates one of Flink's nodes with synchronous state, which alone can be evicted, and
     * without a TTL, which would evict keys that are still open.
     */
    static <T> T translate(ExecNode<?> keyed, PlannerBase planner, Supplier<T> translation) {
        return Ttl.translateWithout(
                keyed,
                planner,
                () ->
                        Options.with(
                                planner.getTableConfig(),
                                ExecutionConfigOptions.TABLE_EXEC_ASYNC_STATE_ENABLED,
                                false,
                                () ->
                                        GeneratedCalcs.withWholeMethods(
                                                planner.getTableConfig(), translation)));
    }

    /** The first keyed operator among the steps of a node, which end with this one. */
    static Optional<Transformation<?>> firstKeyed(
            ExecNode<?> node, Transformation<?> last, PlannerBase planner) {
        Transformation<?> input = node.getInputEdges().get(0).translateToPlan(planner);
        Transformation<?> keyed = null;
        for (Transformation<?> step = last;
                !step.equals(input) && !step.getInputs().isEmpty();
                step = step.getInputs().get(0)) {
            keyed = Transformations.keyTypeOf(step) == null ? keyed : step;
        }
        return Optional.ofNullable(keyed);
    }

    /** Does nothing if another reader of the operator has closed it. */
    static void close(Transformation<?> step, ClosingNodeSpec spec, PlannerBase planner) {
        if (WrapperFactory.find(Transformations.factoryOf(step), ClosingLayer.class) != null) {
            return;
        }
        boolean readsStamps = spec.inputs().stream().anyMatch(input -> input.rule().readsStamps());
        RecordTimes times = readsStamps ? StampPaths.takeRecordTimes(step) : RecordTimes.NONE;
        List<Transformation<?>> inputs = step.getInputs();
        EarlierRows earlier =
                StampPaths.earlierRowsOf(
                        step,
                        spec.inputs().stream().map(ClosingNodeSpec.Input::rule).toList(),
                        spec.storedUntil(),
                        planner);
        for (int input = 0; input < inputs.size(); input++) {
            if (spec.inputs().get(input).rule().readsStamps()) {
                StampPaths.openTo(inputs.get(input), earlier);
            }
        }
        ClosingPlan plan =
                spec.planFor(
                        inputs.stream().map(input -> rowOf(input.getOutputType())).toList(),
                        rowOf(Objects.requireNonNull(Transformations.keyTypeOf(step))),
                        earlier);
        for (Transformation<?> below : step.getTransitivePredecessors()) {
            ClosingLayer layer =
                    WrapperFactory.find(Transformations.factoryOf(below), ClosingLayer.class);
            if (layer != null && readsStamps) {
                layer.noteReader(plan);
            }
        }
        stopFolding(step);
        Duration foldInterval = Settings.read(planner.getTableConfig()).flushInterval();
        Transformations.wrap(step, new ClosingLayer(plan, times, foldInterval));
        GeneratedCalcs.speedUpBelow(step, planner.getTableConfig());
        Transformations.speedUpShuffles(step);
    }

    /** Takes a step that is about to be closed, and the options under which it was planned. */
    static void foldUpsertsBelow(Transformation<?> step, ReadableConfig planned) {
        // Folded upserts of two keys can swap places, which only a materializer makes up for.
        if (Transformations.operatorOf(step) instanceof AbstractStreamingJoinOperator
                && planned.get(ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE)
                        != ExecutionConfigOptions.UpsertMaterialize.NONE) {
            step.getInputs().forEach(ClosingSteps::feedJoin);
        }
    }

    /** Tells the nearest keyed operators from a step down that a closing join reads them. */
    private static void feedJoin(Transformation<?> step) {
        ClosingLayer layer =
                WrapperFactory.find(Transformations.factoryOf(step), ClosingLayer.class);
        if (layer != null) {
            layer.feedJoin();
        } else if (Transformations.keyTypeOf(step) == null) {
            step.getInputs().forEach(ClosingSteps::feedJoin);
        }
    }

    /** Has the layers that a step has so far pass each change on at once. */
    static void stopFolding(Transformation<?> step) {
        StreamOperatorFactory<?> factory = Transformations.factoryOf(step);
        FoldingLayer folding = WrapperFactory.find(factory, FoldingLayer.class);
        if (folding != null) {
            folding.switchOff();
        }
        ClosingLayer closing = WrapperFactory.find(factory, ClosingLayer.class);
        if (closing != null) {
            closing.stopFolding();
        }
    }

    private static RowType rowOf(TypeInformation<?> type) {
        return ((InternalTypeInfo<?>) type).toRowType();
    }
}
