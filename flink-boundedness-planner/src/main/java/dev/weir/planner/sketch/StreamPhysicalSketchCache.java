package dev.weir.planner.sketch;

import dev.weir.planner.flink.Plans;
import dev.weir.planner.flink.SketchCall;
import dev.weir.planner.nodes.OwnGrade;
import dev.weir.planner.nodes.PassThroughNode;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.calcite.LegacySink;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregateBase;

/**
 * Passes rows on, and has the group aggregates below it cache their sketches. Those that close have
 * a cache of their own, and windows buffer their rows.
 */
public final class StreamPhysicalSketchCache extends PassThroughNode {

    private StreamPhysicalSketchCache(RelTraitSet traits, RelNode input) {
        super(traits, input);
    }

    /** Takes a finished statement, and puts one below its sink if it has such an aggregate. */
    public static RelNode addTo(RelNode root) {
        boolean isNeeded =
                (root instanceof Sink || root instanceof LegacySink)
                        && Plans.nodesWithSharedBlocks(root).stream()
                                .filter(StreamPhysicalGroupAggregateBase.class::isInstance)
                                .filter(node -> !(node instanceof OwnGrade))
                                .anyMatch(node -> !SketchCall.allIn(node).isEmpty());
        return isNeeded
                ? Plans.mapInputs(
                        root, input -> new StreamPhysicalSketchCache(input.getTraitSet(), input))
                : root;
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalSketchCache(traits, inputs.get(0));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecSketchCache(this);
    }
}
