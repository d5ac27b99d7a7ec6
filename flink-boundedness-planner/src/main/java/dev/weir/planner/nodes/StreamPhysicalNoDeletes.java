package dev.weir.planner.nodes;

import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.metadata.DelegatingMetadataRel;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMiniBatchAssigner;

/** Passes rows on to a sink that takes no deletes, and fails the job if one comes. */
public final class StreamPhysicalNoDeletes extends StreamPhysicalMiniBatchAssigner
        implements DelegatingMetadataRel {
    private final String sink;

    public StreamPhysicalNoDeletes(RelTraitSet traits, RelNode input, String sink) {
        super(input.getCluster(), traits, input);
        this.sink = sink;
    }

    @Override
    public RelNode getMetadataDelegateRel() {
        return getInput();
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalNoDeletes(traits, inputs.get(0), sink);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return writer.input("input", getInput());
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecNoDeletes(this, sink);
    }
}
