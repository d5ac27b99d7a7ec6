package dev.weir.planner.nodes;

import dev.weir.core.sliding.JoinKind;
import dev.weir.core.sliding.Retention.Clock;
import dev.weir.core.sliding.SlidingSpec;
import dev.weir.planner.extract.EventTime;
import dev.weir.planner.extract.FlinkInternals;
import dev.weir.planner.extract.RowFacts;
import dev.weir.report.OperatorReport;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.exec.spec.IntervalJoinSpec.WindowBounds;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.utils.RelDescriptionWriterImpl;
import org.jspecify.annotations.Nullable;

/**
 * A two-way join on stored rows. It poses as an interval join, which Flink's later passes know to
 * take and return only inserts.
 */
public final class StreamPhysicalSlidingJoin extends StreamPhysicalIntervalJoin
        implements RowFacts.Provider, EventTime.Provider, OwnGrade {
    private final Details details;

    /** What does not change when the node is copied. */
    record Details(
            SlidingNodeSpec spec,
            OperatorReport grade,
            RowFacts facts,
            List<EventTime> eventTimes) {}

    StreamPhysicalSlidingJoin(
            RelTraitSet traits,
            RelNode left,
            RelNode right,
            JoinRelType type,
            RexNode condition,
            Details details) {
        super(
                left.getCluster(),
                traits,
                left,
                right,
                type,
                condition,
                condition,
                new WindowBounds(false, 0, 0, 0, 0));
        this.details = details;
    }

    @Override
    public OperatorReport grade() {
        return details.grade();
    }

    /** If it only holds less than Flink's join would, and bounds nothing, then that join. */
    public @Nullable StreamPhysicalJoin unboundedOriginal() {
        return details.spec().join().kind() == JoinKind.SEMI_BY_BEST
                ? new StreamPhysicalJoin(
                        getCluster(),
                        getTraitSet(),
                        getLeft(),
                        getRight(),
                        getCondition(),
                        getJoinType(),
                        getHints())
                : null;
    }

    @Override
    public RowFacts facts() {
        return details.facts();
    }

    @Override
    public List<EventTime> eventTimes() {
        return details.eventTimes();
    }

    /** If this were false, mini-batch would replace the watermarks by the wall clock. */
    @Override
    public boolean requireWatermark() {
        SlidingSpec spec = details.spec().join();
        return spec.sides().stream()
                .map(side -> side.retention().clock())
                .anyMatch(c -> c == Clock.EVENT_TIME || c == Clock.ORDERED_VALUE);
    }

    @Override
    public Join copy(
            RelTraitSet traits,
            RexNode on,
            RelNode first,
            RelNode second,
            JoinRelType type,
            boolean done) {
        return new StreamPhysicalSlidingJoin(traits, first, second, type, on, details);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        writer.input("left", getLeft())
                .input("right", getRight())
                .item("joinType", joinSpec().getJoinType().toString())
                .item("where", details.spec().condition())
                .item("select", String.join(", ", getRowType().getFieldNames()));
        GradeTerms.describe(grade(), writer, true);
        // Flink takes nodes with one digest to be the same.
        boolean isDigest =
                !FlinkInternals.explains(writer) && !(writer instanceof RelDescriptionWriterImpl);
        return isDigest
                ? writer.item("spec", getCondition() + SlidingJson.write(details.spec()).toString())
                : writer;
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        ExecNodes.register();
        return new StreamExecSlidingJoin(
                details.spec(),
                joinSpec(),
                FlinkTypeFactory.toLogicalRowType(getRowType()),
                getRelDetailedDescription());
    }
}
