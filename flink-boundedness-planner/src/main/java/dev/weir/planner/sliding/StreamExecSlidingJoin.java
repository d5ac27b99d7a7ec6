package dev.weir.planner.sliding;

import dev.weir.config.Settings;
import dev.weir.planner.flink.GeneratedCalcs;
import dev.weir.planner.flink.Transformations;
import dev.weir.planner.nodes.PlanJson;
import dev.weir.planner.nodes.StableUids;
import dev.weir.planner.nodes.WeirExecNode;
import dev.weir.runtime.sliding.FlinksJoin;
import dev.weir.runtime.sliding.SlidingJoinFactory;
import dev.weir.runtime.sliding.SlidingPlan;
import dev.weir.runtime.table.JoinKeyPrinter;
import dev.weir.runtime.table.RowDataCodec;
import dev.weir.runtime.table.RowDataPairing;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonCreator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonInclude;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeConfig;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeMetadata;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.exec.spec.JoinSpec;
import org.apache.flink.table.planner.plan.nodes.exec.utils.ExecNodeUtil;
import org.apache.flink.table.planner.plan.nodes.physical.FlinkPhysicalRel;
import org.apache.flink.table.planner.plan.utils.JoinUtil;
import org.apache.flink.table.planner.plan.utils.KeySelectorUtil;
import org.apache.flink.table.runtime.keyselector.RowDataKeySelector;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Turns a sliding join into a Flink transformation, and stands for it in compiled plans. */
@ExecNodeMetadata(
        name = "stream-exec-weir-sliding-join",
        version = 1,
        producedTransformations = "join",
        minPlanVersion = FlinkVersion.v2_2,
        minStateVersion = FlinkVersion.v2_2)
public final class StreamExecSlidingJoin extends WeirExecNode {
    private static final String FIELD_NAME_SPEC = "spec";
    private static final String FIELD_NAME_JOIN_SPEC = "joinSpec";
    private static final String FIELD_NAME_ADOPTED = "adopted";

    @JsonProperty(FIELD_NAME_SPEC)
    private final JsonNode specJson;

    @JsonProperty(FIELD_NAME_JOIN_SPEC)
    private final JoinSpec joinSpec;

    @JsonProperty(FIELD_NAME_ADOPTED)
    @JsonInclude(JsonInclude.Include.NON_NULL)
    private final @Nullable AdoptedJoin adopted;

    StreamExecSlidingJoin(
            SlidingNodeSpec spec,
            @Nullable AdoptedJoin adopted,
            JoinSpec joinSpec,
            FlinkPhysicalRel node) {
        super(ExecNodeContext.newNodeId(), StreamExecSlidingJoin.class, node);
        this.specJson = PlanJson.write(spec);
        this.adopted = adopted;
        this.joinSpec = joinSpec;
    }

    @JsonCreator
    public StreamExecSlidingJoin(
            @JsonProperty(FIELD_NAME_ID) int id,
            @JsonProperty(FIELD_NAME_TYPE) ExecNodeContext context,
            @JsonProperty(FIELD_NAME_CONFIGURATION) ReadableConfig persistedConfig,
            @JsonProperty(FIELD_NAME_SPEC) JsonNode specJson,
            @JsonProperty(FIELD_NAME_ADOPTED) @Nullable AdoptedJoin adopted,
            @JsonProperty(FIELD_NAME_JOIN_SPEC) JoinSpec joinSpec,
            @JsonProperty(FIELD_NAME_INPUT_PROPERTIES) List<InputProperty> inputProperties,
            @JsonProperty(FIELD_NAME_OUTPUT_TYPE) RowType outputType,
            @JsonProperty(FIELD_NAME_DESCRIPTION) String description) {
        super(id, context, persistedConfig, inputProperties, outputType, description);
        this.specJson = specJson;
        this.adopted = adopted;
        this.joinSpec = joinSpec;
    }

    @Override
    protected Transformation<RowData> translateToPlanInternal(
            PlannerBase planner, ExecNodeConfig config) {
        SlidingNodeSpec spec = SlidingNodeSpec.of(specJson);
        ClassLoader loader = planner.getFlinkContext().getClassLoader();
        RowDataPairing pairing =
                new RowDataPairing(
                        JoinUtil.generateConditionFunction(
                                config, loader, joinSpec, inputType(0), inputType(1)),
                        joinSpec.getNonEquiCondition().isEmpty(),
                        new int[] {bandFieldOf(0, spec), bandFieldOf(1, spec)},
                        inputType(0).getFieldCount(),
                        spec.join().kind().returnsPairs() ? inputType(1).getFieldCount() : 0);
        FlinksJoin old =
                adopted == null
                        ? null
                        : adopted.generate(
                                spec.join().kind(),
                                List.of(inputType(0), inputType(1)),
                                config,
                                loader);
        // An unmatched row in its state has been returned, where in any other's it is still owed.
        String padding =
                old != null && old.retracts()
                        ? "\nadopted by weir.adopt.operators, so it retracts"
                        : "";
        SlidingPlan<RowData, RowData, RowData> plan =
                new SlidingPlan<>(
                        spec.join(),
                        spec.condition() + "\nrows of " + spec.stored() + padding,
                        codecOf(0, spec, loader),
                        codecOf(1, spec, loader),
                        pairing,
                        spec.watermarkDelay(),
                        false,
                        new JoinKeyPrinter(
                                selector(0, keysOf(0), loader).getProducedType().toRowType(),
                                List.of(keyNamesOf(0), keyNamesOf(1))),
                        old);
        Transformation<RowData> left = translateInput(0, planner);
        Transformation<RowData> right = translateInput(1, planner);
        TwoInputTransformation<RowData, RowData, RowData> join =
                ExecNodeUtil.createTwoInputTransformation(
                        left,
                        right,
                        createTransformationMeta("join", config),
                        SlidingJoinFactory.of(plan, left, right),
                        InternalTypeInfo.of(getOutputType()),
                        left.getParallelism(),
                        0,
                        false);
        if (spec.sides().get(0).stateKeys().isEmpty()) {
            join.setParallelism(1);
            // Flink's interval join has the job's key groups even then, and so has its state.
            if (adopted == null || !adopted.interval()) {
                join.setMaxParallelism(1);
            }
        }
        BudgetedJoins.translated(spec, join.getParallelism(), planner);
        RowDataKeySelector leftKey = selector(0, spec.sides().get(0).stateKeys(), loader);
        join.setStateKeySelectors(leftKey, selector(1, spec.sides().get(1).stateKeys(), loader));
        join.setStateKeyType(leftKey.getProducedType());
        List<String> tables = spec.join().sides().stream().map(side -> side.storedName()).toList();
        new StableUids("sliding", tables, planner, config).assign(join, "join");
        Transformations.speedUpShuffles(join);
        GeneratedCalcs.speedUpBelow(join, planner.getTableConfig());
        Transformations.hurryWindowsBelow(
                join, Settings.read(planner.getTableConfig()).flushInterval());
        return join;
    }

    private int bandFieldOf(int side, SlidingNodeSpec spec) {
        int cell = spec.join().side(side).index().cell();
        RexNode condition = joinSpec.getNonEquiCondition().orElse(null);
        if (cell < 0 || condition == null) {
            return -1;
        }
        int field = spec.sides().get(side).cells().get(cell);
        int first = side == 0 ? 0 : inputType(0).getFieldCount();
        var row = ImmutableBitSet.range(first, first + inputType(side).getFieldCount());
        return new Band(row, first + field).isAllOf(condition) ? field : -1;
    }

    private RowDataCodec codecOf(int side, SlidingNodeSpec spec, ClassLoader loader) {
        SlidingNodeSpec.Fields fields = spec.sides().get(side);
        List<Integer> keys = keysOf(side);
        return new RowDataCodec(
                inputType(side),
                fields.cells(),
                IntStream.range(0, keys.size())
                        .filter(key -> joinSpec.getFilterNulls()[key])
                        .map(keys::get)
                        .toArray(),
                selector(side, keys, loader),
                fields.partition().isEmpty() ? null : selector(side, fields.partition(), loader));
    }

    private List<Integer> keysOf(int side) {
        return IntStream.of(side == 0 ? joinSpec.getLeftKeys() : joinSpec.getRightKeys())
                .boxed()
                .toList();
    }

    private List<String> keyNamesOf(int side) {
        return keysOf(side).stream().map(inputType(side).getFieldNames()::get).toList();
    }

    private RowDataKeySelector selector(int side, List<Integer> fields, ClassLoader loader) {
        return KeySelectorUtil.getRowDataSelector(
                loader,
                fields.stream().mapToInt(Integer::intValue).toArray(),
                InternalTypeInfo.of(inputType(side)));
    }
}
