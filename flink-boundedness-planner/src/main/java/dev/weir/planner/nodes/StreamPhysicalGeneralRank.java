package dev.weir.planner.nodes;

import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.utils.RankProcessStrategy;
import org.apache.flink.table.planner.plan.utils.RankUtil;
import org.apache.flink.table.runtime.operators.rank.ConstantRankRange;

/**
 * A rank that runs on Flink's general Top-N function, even if it keeps one row. It asks for ranks 0
 * to 1 then, which are the same rows. That function deletes the old row and inserts the new one.
 */
public class StreamPhysicalGeneralRank extends StreamPhysicalRank {

    public StreamPhysicalGeneralRank(StreamPhysicalRank old, RelTraitSet traits, RelNode input) {
        super(
                old.getCluster(),
                traits,
                input,
                old.partitionKey(),
                old.orderKey(),
                old.rankType(),
                old.rankRange(),
                old.rankNumberType(),
                old.outputRankNumber(),
                old.rankStrategy(),
                old.sortOnRowTime());
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalGeneralRank(this, traits, inputs.get(0));
    }

    @Override
    public StreamPhysicalRank copy(RankProcessStrategy strategy) {
        return new StreamPhysicalGeneralRank(super.copy(strategy), getTraitSet(), getInput());
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        if (!RankUtil.isTop1(rankRange()) || RankUtil.canConvertToDeduplicate(this)) {
            return super.translateToExecNode();
        }
        return new StreamPhysicalRank(
                        getCluster(),
                        getTraitSet(),
                        getInput(),
                        partitionKey(),
                        orderKey(),
                        rankType(),
                        new ConstantRankRange(0, 1),
                        rankNumberType(),
                        outputRankNumber(),
                        rankStrategy(),
                        sortOnRowTime())
                .translateToExecNode();
    }

    @Override
    public String getRelTypeName() {
        return "StreamPhysicalRank";
    }
}
