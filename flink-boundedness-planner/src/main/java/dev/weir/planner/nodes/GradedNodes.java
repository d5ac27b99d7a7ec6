package dev.weir.planner.nodes;

import dev.weir.planner.extract.FlinkInternals;
import dev.weir.report.OperatorReport;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;

/** Flink's own nodes, which run as ever but show their grade in EXPLAIN. */
public final class GradedNodes {
    private GradedNodes() {}

    /** The node with its grade, if it is a regular join, an interval join or a DISTINCT. */
    public static RelNode annotate(RelNode node, OperatorReport grade) {
        if (node instanceof StreamPhysicalJoin join) {
            return new GradedJoin(join, grade);
        }
        if (node instanceof StreamPhysicalIntervalJoin join
                && !(node instanceof StreamPhysicalSlidingJoin)) {
            return new GradedIntervalJoin(join, grade);
        }
        if (node instanceof StreamPhysicalGroupAggregate aggregate
                && aggregate.aggCalls().isEmpty()) {
            return new GradedDistinct(aggregate, grade);
        }
        return node;
    }

    private static final class GradedJoin extends StreamPhysicalJoin {
        private final OperatorReport grade;

        GradedJoin(Join join, OperatorReport grade) {
            super(
                    join.getCluster(),
                    join.getTraitSet(),
                    join.getLeft(),
                    join.getRight(),
                    join.getCondition(),
                    join.getJoinType(),
                    join.getHints());
            this.grade = grade;
        }

        @Override
        public Join copy(
                RelTraitSet traits,
                RexNode on,
                RelNode first,
                RelNode second,
                JoinRelType type,
                boolean done) {
            return new GradedJoin(super.copy(traits, on, first, second, type, done), grade);
        }

        @Override
        public RelWriter explainTerms(RelWriter writer) {
            return GradeTerms.annotate(grade, super.explainTerms(writer));
        }

        @Override
        public String getRelTypeName() {
            return "StreamPhysicalJoin";
        }
    }

    private static final class GradedIntervalJoin extends StreamPhysicalIntervalJoin {
        private final OperatorReport grade;

        GradedIntervalJoin(StreamPhysicalIntervalJoin join, OperatorReport grade) {
            super(
                    join.getCluster(),
                    join.getTraitSet(),
                    join.getLeft(),
                    join.getRight(),
                    join.getJoinType(),
                    join.originalCondition(),
                    join.getCondition(),
                    FlinkInternals.boundsOf(join));
            this.grade = grade;
        }

        @Override
        public Join copy(
                RelTraitSet traits,
                RexNode on,
                RelNode first,
                RelNode second,
                JoinRelType type,
                boolean done) {
            return new GradedIntervalJoin(
                    (StreamPhysicalIntervalJoin) super.copy(traits, on, first, second, type, done),
                    grade);
        }

        @Override
        public RelWriter explainTerms(RelWriter writer) {
            return GradeTerms.annotate(grade, super.explainTerms(writer));
        }

        @Override
        public String getRelTypeName() {
            return "StreamPhysicalIntervalJoin";
        }
    }

    private static final class GradedDistinct extends StreamPhysicalGroupAggregate {
        private final OperatorReport grade;

        GradedDistinct(StreamPhysicalGroupAggregate distinct, OperatorReport grade) {
            super(
                    distinct.getCluster(),
                    distinct.getTraitSet(),
                    distinct.getInput(),
                    distinct.getRowType(),
                    distinct.grouping(),
                    distinct.aggCalls(),
                    distinct.partialFinalType(),
                    distinct.hints());
            this.grade = grade;
        }

        @Override
        public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
            return new GradedDistinct(
                    (StreamPhysicalGroupAggregate) super.copy(traits, inputs), grade);
        }

        @Override
        public RelWriter explainTerms(RelWriter writer) {
            return GradeTerms.annotate(grade, super.explainTerms(writer));
        }

        @Override
        public String getRelTypeName() {
            return "StreamPhysicalGroupAggregate";
        }
    }
}
