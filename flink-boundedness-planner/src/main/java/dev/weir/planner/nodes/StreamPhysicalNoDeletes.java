package dev.weir.planner.nodes;

import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;

/** Passes rows on to a sink that takes no deletes, and fails the job if one comes. */
public final class StreamPhysicalNoDeletes extends PassThroughNode {
    private final String sink;

    public StreamPhysicalNoDeletes(RelTraitSet traits, RelNode input, String sink) {
        super(traits, input);
        this.sink = sink;
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalNoDeletes(traits, inputs.get(0), sink);
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecNoDeletes(this, sink);
    }
}
