package dev.weir.planner.synopsis;

import dev.weir.WeirOptions;
import dev.weir.core.query.Measure;
import dev.weir.core.query.Query;
import dev.weir.core.query.Source;
import dev.weir.planner.nodes.PlanJson;
import dev.weir.planner.nodes.StableUids;
import dev.weir.planner.nodes.WeirExecNode;
import dev.weir.runtime.synopsis.JoinSettings;
import dev.weir.runtime.synopsis.SynopsisPipeline;
import dev.weir.runtime.table.CodecPrinter;
import dev.weir.runtime.table.FieldCodec;
import dev.weir.runtime.table.RowDataReader;
import dev.weir.runtime.table.RowDataWriter;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonCreator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecEdge;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeConfig;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeMetadata;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.exec.MultipleTransformationTranslator;
import org.apache.flink.table.planner.plan.nodes.physical.FlinkPhysicalRel;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** Turns a synopsis join into Flink transformations, and stands for it in compiled plans. */
@ExecNodeMetadata(
        name = "stream-exec-weir-synopsis-join",
        version = 1,
        minPlanVersion = FlinkVersion.v2_2,
        minStateVersion = FlinkVersion.v2_2)
public final class StreamExecSynopsisJoin extends WeirExecNode
        implements MultipleTransformationTranslator<RowData> {
    private static final String FIELD_NAME_SPEC = "spec";

    @JsonProperty(FIELD_NAME_SPEC)
    private final JsonNode specJson;

    StreamExecSynopsisJoin(SynopsisSpec spec, FlinkPhysicalRel node) {
        super(ExecNodeContext.newNodeId(), StreamExecSynopsisJoin.class, node);
        this.specJson = PlanJson.write(spec);
    }

    @JsonCreator
    public StreamExecSynopsisJoin(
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
        SynopsisSpec spec = SynopsisSpec.of(specJson);
        Query query = spec.query();
        Map<Integer, FieldCodec> codecs = new HashMap<>();
        List<SynopsisPipeline.Input<?>> inputs = new ArrayList<>();
        for (ExecEdge edge : getInputEdges()) {
            RowType row = (RowType) edge.getOutputType();
            List<SynopsisSpec.Field> fields = spec.inputFields().get(inputs.size());
            List<FieldCodec> own = new ArrayList<>();
            for (int column : query.carriedBy(inputs.size())) {
                SynopsisSpec.Field field = fields.get(own.size());
                LogicalType type = row.getTypeAt(field.position());
                FieldCodec codec =
                        field.inNanos()
                                ? FieldCodec.inNanos(field.position(), type)
                                : new FieldCodec(
                                        field.position(),
                                        type,
                                        query.column(column).step(),
                                        field.compared());
                own.add(codec);
                codecs.put(column, codec);
            }
            @SuppressWarnings("unchecked") // Every stream exec node returns rows.
            Transformation<RowData> rows = (Transformation<RowData>) edge.translateToPlan(planner);
            inputs.add(new SynopsisPipeline.Input<>(rows, new RowDataReader(own)));
        }
        JoinSettings settings =
                new JoinSettings(
                        spec.flushInterval(),
                        spec.dropsViolations(),
                        new CodecPrinter(codecs),
                        config.get(WeirOptions.ADAPTIVE_PROBES));
        List<String> tables = query.streams().stream().map(Source::storedName).toList();
        StableUids uids = new StableUids("synopsis", tables, planner, config);
        SynopsisPipeline.Labeller labeller =
                (step, role) -> {
                    String name =
                            role.contains("reduce")
                                    ? "SynopsisReduce"
                                    : role.equals("join") ? "SynopsisJoin" : "SynopsisDistinct";
                    createTransformationMeta(
                                    role,
                                    role.equals("join") ? getDescription() : name,
                                    name,
                                    config)
                            .fill(step);
                    uids.assign(step, role);
                };
        return new SynopsisPipeline(query, settings, labeller)
                .build(inputs, writerOf(spec), InternalTypeInfo.of(getOutputType()));
    }

    private RowDataWriter writerOf(SynopsisSpec spec) {
        Query query = spec.query();
        List<BigInteger> steps = new ArrayList<>();
        query.selection().columns().forEach(column -> steps.add(query.column(column).step()));
        for (Measure measure : query.selection().measures()) {
            steps.add(
                    measure.isExtreme()
                            ? query.column(measure.factors().get(0)).step()
                            : BigInteger.ONE);
        }
        RowType row = (RowType) getOutputType();
        List<FieldCodec> codecs = new ArrayList<>();
        for (int field : spec.outputFields()) {
            codecs.add(
                    new FieldCodec(field, row.getTypeAt(field), steps.get(codecs.size()), false));
        }
        return new RowDataWriter(row.getFieldCount(), codecs, query.selection().measures());
    }
}
