package dev.weir.planner.nodes;

import dev.weir.planner.flink.Transformations;
import dev.weir.runtime.check.NoDeletes;
import java.util.List;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonCreator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeConfig;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeMetadata;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.physical.FlinkPhysicalRel;
import org.apache.flink.table.types.logical.RowType;

/** Has the operator below it fail the job at a delete, and adds no operator of its own. */
@ExecNodeMetadata(
        name = "stream-exec-weir-no-deletes",
        version = 1,
        minPlanVersion = FlinkVersion.v2_2,
        minStateVersion = FlinkVersion.v2_2)
public final class StreamExecNoDeletes extends WeirExecNode {
    private static final String FIELD_NAME_SINK = "sink";

    @JsonProperty(FIELD_NAME_SINK)
    private final String sink;

    StreamExecNoDeletes(FlinkPhysicalRel node, String sink) {
        super(idWithoutOperator(), StreamExecNoDeletes.class, node);
        this.sink = sink;
    }

    @JsonCreator
    public StreamExecNoDeletes(
            @JsonProperty(FIELD_NAME_ID) int id,
            @JsonProperty(FIELD_NAME_TYPE) ExecNodeContext context,
            @JsonProperty(FIELD_NAME_CONFIGURATION) ReadableConfig persistedConfig,
            @JsonProperty(FIELD_NAME_INPUT_PROPERTIES) List<InputProperty> inputProperties,
            @JsonProperty(FIELD_NAME_OUTPUT_TYPE) RowType outputType,
            @JsonProperty(FIELD_NAME_DESCRIPTION) String description,
            @JsonProperty(FIELD_NAME_SINK) String sink) {
        super(id, context, persistedConfig, inputProperties, outputType, description);
        this.sink = sink;
    }

    @Override
    protected Transformation<RowData> translateToPlanInternal(
            PlannerBase planner, ExecNodeConfig config) {
        Transformation<RowData> input = translateInput(0, planner);
        check(input);
        return input;
    }

    private void check(Transformation<?> step) {
        if (Transformations.factoryOf(step) == null) {
            step.getInputs().forEach(this::check);
        } else {
            Transformations.wrap(step, new NoDeletes(sink));
        }
    }
}
