package dev.weir.planner.nodes;

import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.metadata.DelegatingMetadataRel;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMiniBatchAssigner;

/**
 * A node whose rows and metadata are those of its input. It extends a node of Flink's that passes
 * rows on, as Flink's planner treats each node by its class.
 */
public abstract class PassThroughNode extends StreamPhysicalMiniBatchAssigner
        implements DelegatingMetadataRel {

    protected PassThroughNode(RelTraitSet traits, RelNode input) {
        super(input.getCluster(), traits, input);
    }

    @Override
    public RelNode getMetadataDelegateRel() {
        return getInput();
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return writer.input("input", getInput());
    }
}
