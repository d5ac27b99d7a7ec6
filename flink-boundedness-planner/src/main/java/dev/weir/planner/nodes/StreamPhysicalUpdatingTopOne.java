package dev.weir.planner.nodes;

import dev.weir.report.OperatorReport;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rex.RexInputRef;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.utils.RankProcessStrategy;

/**
 * A Top-1 over inserts that Flink knows to update. Flink knows so only of an order by one
 * descending column, so that is the order which its passes are shown. EXPLAIN and the operator have
 * the actual order, and the partition key stays the upsert key.
 */
public class StreamPhysicalUpdatingTopOne extends StreamPhysicalRank {
    private final StreamPhysicalRank actual;

    private StreamPhysicalUpdatingTopOne(StreamPhysicalRank actual) {
        super(
                actual.getCluster(),
                actual.getTraitSet(),
                actual.getInput(),
                actual.partitionKey(),
                shownOrder(actual),
                actual.rankType(),
                actual.rankRange(),
                actual.rankNumberType(),
                actual.outputRankNumber(),
                actual.rankStrategy(),
                actual.sortOnRowTime());
        this.actual = actual;
    }

    public static StreamPhysicalRank of(StreamPhysicalRank actual) {
        return actual instanceof OwnGrade
                ? new Closing(actual)
                : new StreamPhysicalUpdatingTopOne(actual);
    }

    /** An order by a time attribute would make it a deduplication. */
    private static RelCollation shownOrder(StreamPhysicalRank rank) {
        List<Integer> keys = rank.orderKey().getKeys();
        int field =
                keys.stream()
                        .filter(
                                key ->
                                        !FlinkTypeFactory.isTimeIndicatorType(
                                                RexInputRef.of(key, rank.getRowType()).getType()))
                        .findFirst()
                        .orElse(keys.get(0));
        return RelCollations.of(
                new RelFieldCollation(field, RelFieldCollation.Direction.DESCENDING));
    }

    /** The rank with its own order, on this node's input. */
    public StreamPhysicalRank actual() {
        return (StreamPhysicalRank) actual.copy(getTraitSet(), getInputs());
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return of((StreamPhysicalRank) actual.copy(traits, inputs));
    }

    @Override
    public StreamPhysicalRank copy(RankProcessStrategy strategy) {
        return of(actual().copy(strategy));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return actual().translateToExecNode();
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return actual().explainTerms(writer);
    }

    @Override
    public boolean requireWatermark() {
        return actual.requireWatermark();
    }

    @Override
    public String getRelTypeName() {
        return actual.getRelTypeName();
    }

    private static final class Closing extends StreamPhysicalUpdatingTopOne implements OwnGrade {
        Closing(StreamPhysicalRank actual) {
            super(actual);
        }

        @Override
        public OperatorReport grade() {
            return ((OwnGrade) actual()).grade();
        }

        @Override
        public RelNode withGrade(OperatorReport grade) {
            return of((StreamPhysicalRank) ((OwnGrade) actual()).withGrade(grade));
        }
    }
}
