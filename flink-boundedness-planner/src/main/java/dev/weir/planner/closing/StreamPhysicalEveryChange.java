package dev.weir.planner.closing;

import dev.weir.planner.flink.Plans;
import dev.weir.planner.nodes.PassThroughNode;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.calcite.LegacySink;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalProcessTableFunction;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalTemporalJoin;
import org.apache.flink.table.planner.plan.utils.RankUtil;

/**
 * Passes rows on, and keeps the operators below it from folding their updates. The results of a
 * Top-N keep their rowtime, so to a temporal join each is a version, however soon it is replaced. A
 * process table function can do anything with the changes that it sees.
 */
public final class StreamPhysicalEveryChange extends PassThroughNode {

    private StreamPhysicalEveryChange(RelTraitSet traits, RelNode input) {
        super(traits, input);
    }

    /** Takes a finished statement, and puts one below its sink if it has such a reader. */
    public static RelNode addTo(RelNode root) {
        boolean isNeeded =
                (root instanceof Sink || root instanceof LegacySink)
                        && Plans.nodesWithSharedBlocks(root).stream()
                                .anyMatch(StreamPhysicalEveryChange::needsEveryChange);
        return isNeeded
                ? Plans.mapInputs(
                        root, input -> new StreamPhysicalEveryChange(input.getTraitSet(), input))
                : root;
    }

    private static boolean needsEveryChange(RelNode reader) {
        if (reader instanceof StreamPhysicalProcessTableFunction) {
            return !reader.getInputs().stream().allMatch(Plans::isInsertOnly);
        }
        return reader instanceof StreamPhysicalTemporalJoin
                && Plans.nodesWithSharedBlocks(reader).stream()
                        .anyMatch(
                                node ->
                                        node instanceof StreamPhysicalRank rank
                                                && !RankUtil.isTop1(rank.rankRange()));
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalEveryChange(traits, inputs.get(0));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecEveryChange(this);
    }
}
