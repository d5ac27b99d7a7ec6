package dev.weir.planner.closing;

import dev.weir.planner.nodes.PlanJson;
import dev.weir.planner.nodes.WeirExecNode;
import java.util.List;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonCreator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeConfig;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeMetadata;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.physical.FlinkPhysicalRel;
import org.apache.flink.table.types.logical.RowType;

/** Has the operator of its input node evict keys, and returns that node's transformation. */
@ExecNodeMetadata(
        name = "stream-exec-weir-closing",
        version = 1,
        consumedOptions = "table.exec.sink.upsert-materialize",
        minPlanVersion = FlinkVersion.v2_2,
        minStateVersion = FlinkVersion.v2_2)
public final class StreamExecClosing extends WeirExecNode {
    private static final String FIELD_NAME_SPEC = "spec";

    @JsonProperty(FIELD_NAME_SPEC)
    private final JsonNode specJson;

    StreamExecClosing(ClosingNodeSpec spec, FlinkPhysicalRel node) {
        super(idWithoutOperator(), StreamExecClosing.class, node);
        this.specJson = PlanJson.write(spec);
    }

    @JsonCreator
    public StreamExecClosing(
            @JsonProperty(FIELD_NAME_ID) int id,
            @JsonProperty(FIELD_NAME_TYPE) ExecNodeContext context,
            @JsonProperty(FIELD_NAME_CONFIGURATION) ReadableConfig persistedConfig,
            @JsonProperty(FIELD_NAME_SPEC) JsonNode specJson,
            @JsonProperty(FIELD_NAME_INPUT_PROPERTIES) List<InputProperty> inputProperties,
            @JsonProperty(FIELD_NAME_OUTPUT_TYPE) RowType outputType,
            @JsonProperty(FIELD_NAME_DESCRIPTION) String description) {
        super(id, context, persistedConfig, inputProperties, outputType, description);
        this.specJson = specJson;
    }

    @Override
    protected Transformation<RowData> translateToPlanInternal(
            PlannerBase planner, ExecNodeConfig config) {
        return ClosingSteps.translateMarked(
                this,
                planner,
                own -> {
                    ClosingSteps.foldUpsertsBelow(own, config);
                    ClosingSteps.close(own, ClosingNodeSpec.of(specJson), planner);
                });
    }
}
