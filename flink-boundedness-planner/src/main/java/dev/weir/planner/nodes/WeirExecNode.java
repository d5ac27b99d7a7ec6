package dev.weir.planner.nodes;

import dev.weir.planner.flink.GeneratedCalcs;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.exec.stream.StreamExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.FlinkPhysicalRel;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.RowType;

/** An exec node that takes and returns rows. Flink knows only those that Weir registers. */
public abstract class WeirExecNode extends ExecNodeBase<RowData>
        implements StreamExecNode<RowData> {
    private static final AtomicInteger LAST_ID = new AtomicInteger();

    /** For a new node, which takes its inputs, type and description from the physical one. */
    protected WeirExecNode(int id, Class<? extends WeirExecNode> type, FlinkPhysicalRel node) {
        super(
                id,
                ExecNodeContext.newContext(type),
                ExecNodeContext.newPersistedConfig(type, ShortcutUtils.unwrapTableConfig(node)),
                Collections.nCopies(node.getInputs().size(), InputProperty.DEFAULT),
                FlinkTypeFactory.toLogicalRowType(node.getRowType()),
                node.getRelDetailedDescription());
    }

    /** For a node of a compiled plan. */
    protected WeirExecNode(
            int id,
            ExecNodeContext context,
            ReadableConfig persistedConfig,
            List<InputProperty> inputProperties,
            RowType outputType,
            String description) {
        super(id, context, persistedConfig, inputProperties, outputType, description);
    }

    /**
     * An id for a node that adds no operator. These count down, as Flink makes UIDs from its own
     * ids, which must stay what they are without the node.
     */
    protected static int idWithoutOperator() {
        return LAST_ID.decrementAndGet();
    }

    @SuppressWarnings("unchecked") // Every stream exec node returns rows.
    protected final Transformation<RowData> translateInput(int input, PlannerBase planner) {
        return (Transformation<RowData>)
                GeneratedCalcs.withWholeMethods(
                        planner.getTableConfig(),
                        () -> getInputEdges().get(input).translateToPlan(planner));
    }

    protected final RowType inputType(int input) {
        return (RowType) getInputEdges().get(input).getOutputType();
    }
}
