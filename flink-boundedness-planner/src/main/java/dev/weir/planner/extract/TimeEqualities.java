package dev.weir.planner.extract;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.exec.spec.IntervalJoinSpec.WindowBounds;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;

/**
 * Flink gives both sides of {@code rowtime = timestamp} the left one's type, and then takes the
 * join for an interval join. That frees rows by a watermark which the right side does not follow.
 */
public final class TimeEqualities {
    private TimeEqualities() {}

    /** The column that an interval join wrongly takes for event time. */
    public static Optional<String> mistakenTime(StreamPhysicalIntervalJoin join, Lineage lineage) {
        WindowBounds bounds = FlinkInternals.boundsOf(join);
        return Stream.of(
                        lineage.of(join.getLeft()).field(bounds.getLeftTimeIdx()),
                        lineage.of(join.getRight()).field(bounds.getRightTimeIdx()))
                .filter(time -> bounds.isEventTime() && !time.isEventTime())
                .map(FieldFacts::name)
                .findFirst();
    }

    public static String describe(String mistakenTime) {
        return "it takes "
                + mistakenTime
                + " for event time, and so makes an interval join that loses rows";
    }

    /** The logical plan, in which such equalities compare two plain timestamps. */
    public static RelNode materialize(RelNode node) {
        RexBuilder rex = node.getCluster().getRexBuilder();
        List<RelNode> inputs = node.getInputs().stream().map(TimeEqualities::materialize).toList();
        RelNode copy =
                inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
        return copy.accept(
                new RexShuttle() {
                    @Override
                    public RexNode visitCall(RexCall call) {
                        if (!call.isA(SqlKind.EQUALS)
                                || call.getOperands().stream().noneMatch(TimeEqualities::isRowtime)
                                || call.getOperands().stream()
                                        .allMatch(o -> isRowtime(o) && !(o instanceof RexCall))) {
                            return super.visitCall(call);
                        }
                        return call.clone(
                                call.getType(),
                                call.getOperands().stream()
                                        .map(
                                                side ->
                                                        Expressions.cast(
                                                                rex,
                                                                Types.plain(
                                                                        side.getType(),
                                                                        rex.getTypeFactory()),
                                                                side))
                                        .toList());
                    }
                });
    }

    private static boolean isRowtime(RexNode expression) {
        return FlinkTypeFactory.isRowtimeIndicatorType(expression.getType());
    }
}
