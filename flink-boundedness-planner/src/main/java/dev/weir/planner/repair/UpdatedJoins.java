package dev.weir.planner.repair;

import dev.weir.planner.flink.Plans;
import dev.weir.planner.grade.KnownFault.Site;
import dev.weir.planner.nodes.OwnGrade;
import dev.weir.planner.nodes.StreamPhysicalNoDeletes;
import dev.weir.planner.nodes.StreamPhysicalUnbatchedJoin;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.planner.plan.metadata.FlinkRelMetadataQuery;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.nodes.exec.spec.JoinSpec;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRel;
import org.apache.flink.table.planner.plan.utils.ChangelogPlanUtils;
import org.apache.flink.table.planner.plan.utils.MinibatchUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.types.RowKind;

/**
 * Flink's regular join is right only if it sees an update as a retraction and an insert. Two
 * shortcuts lose that. Under mini-batch it takes both halves to have the same partners. And below
 * an upsert sink, it is not sent the first half at all. The operators that are right have the same
 * state, and the plan keeps its shape.
 *
 * <pre>
 * LeftJoin(o.id = i.order_id AND i.price > 5, miniBatch)  =>  LeftJoin(o.id = i.order_id AND i.price > 5)
 * </pre>
 */
public final class UpdatedJoins {
    private static final String OF_BATCHES =
            "under mini-batch, its outer join pads the wrong rows once an update changes what"
                    + " the condition reads";
    private static final String OF_UPSERTS =
            "its join gets updates without their old rows, and can lose a result or keep one that"
                    + " is gone";

    private UpdatedJoins() {}

    /** Takes a plan with its changelog modes. Until it has a sink, those are only a guess. */
    public static void detect(RelNode plan, Findings findings) {
        if (Plans.nodesOf(plan).anyMatch(node -> hasInput(node, UpdatedJoins::isBatchedWrongly))) {
            findings.note(OF_BATCHES, Site.JOIN);
        }
        if (plan instanceof Sink
                && Plans.nodesOf(plan)
                        .anyMatch(node -> hasInput(node, UpdatedJoins::lacksOldRows))) {
            findings.note(OF_UPSERTS, Site.JOIN);
        }
    }

    /**
     * Flink has not asked the sink for the deletes that a repaired join can send. Only the rows
     * tell whether it does, as totals that only grow may never leave the condition.
     */
    public static RelNode checkingDeletes(RelNode plan) {
        if (plan instanceof Sink sink
                && isUpserts(sink.getInput())
                && !changesOf(sink.getInput()).contains(RowKind.DELETE)
                && deletes(sink.getInput())
                && !sink.tableSink()
                        .getChangelogMode(ChangelogMode.all())
                        .contains(RowKind.DELETE)) {
            String name = sink.contextResolvedTable().getIdentifier().asSummaryString();
            return Plans.mapInputs(
                    sink, input -> new StreamPhysicalNoDeletes(input.getTraitSet(), input, name));
        }
        return plan;
    }

    /** Takes a graded plan, as grading replaces its joins. */
    public static RelNode repair(RelNode plan) {
        return Trees.bottomUp(
                plan,
                (old, node) -> {
                    boolean takesUpserts = hasInput(old, UpdatedJoins::lacksOldRows);
                    return takesUpserts || hasInput(old, UpdatedJoins::isBatchedWrongly)
                            ? new StreamPhysicalUnbatchedJoin((Join) node, takesUpserts)
                            : node;
                });
    }

    private static boolean hasInput(RelNode node, BiPredicate<StreamPhysicalJoin, Integer> test) {
        return node instanceof StreamPhysicalJoin join
                && !(node instanceof OwnGrade)
                && (test.test(join, 0) || test.test(join, 1));
    }

    private static boolean isBatchedWrongly(StreamPhysicalJoin join, int input) {
        return isBatched(join)
                && Plans.returnsUnmatched(join, 1 - input)
                && canChangePartners(join, input);
    }

    /** A batch takes an update and a later delete to cancel out. */
    private static boolean lacksOldRows(StreamPhysicalJoin join, int input) {
        if (!isUpserts(join.getInput(input))) {
            return false;
        }
        boolean countsPartners =
                join.getJoinType().projectsRight()
                        ? Plans.returnsUnmatched(join, 1 - input)
                        : input == 1;
        return canChangePartners(join, input)
                || ((isBatched(join) || countsPartners) && deletes(join.getInput(input)));
    }

    /** A repaired join deletes results, although Flink infers that it only updates them. */
    private static boolean deletes(RelNode node) {
        if (changesOf(node).contains(RowKind.DELETE)
                || hasInput(
                        node,
                        (join, input) ->
                                isUpserts(join.getInput(input))
                                        && canChangePartners(join, input))) {
            return true;
        }
        RelNode shared = Plans.sharedBlockOf(node);
        return (shared == null ? node.getInputs() : List.of(shared))
                .stream().anyMatch(input -> isUpserts(input) && deletes(input));
    }

    static boolean isUpserts(RelNode node) {
        ChangelogMode changes = changesOf(node);
        return changes.contains(RowKind.UPDATE_AFTER) && !changes.contains(RowKind.UPDATE_BEFORE);
    }

    static ChangelogMode changesOf(RelNode node) {
        return ChangelogPlanUtils.getChangelogMode((StreamPhysicalRel) node).get();
    }

    private static boolean isBatched(StreamPhysicalJoin join) {
        return join.getJoinType().projectsRight()
                && MinibatchUtil.isMiniBatchEnabled(ShortcutUtils.unwrapTableConfig(join));
    }

    /** Whether the condition reads a column in which two rows of one upsert key can differ. */
    private static boolean canChangePartners(StreamPhysicalJoin join, int input) {
        RelNode rows = join.getInput(input);
        JoinSpec spec = join.joinSpec();
        if (spec.getNonEquiCondition().isEmpty() || Plans.isInsertOnly(rows)) {
            return false;
        }
        int[] joinKey = input == 0 ? spec.getLeftKeys() : spec.getRightKeys();
        int first = input == 0 ? 0 : join.getLeft().getRowType().getFieldCount();
        ImmutableBitSet tested =
                RelOptUtil.InputFinder.bits(spec.getNonEquiCondition().get())
                        .get(first, first + rows.getRowType().getFieldCount())
                        .shift(-first)
                        .except(ImmutableBitSet.of(joinKey));
        Set<ImmutableBitSet> keys =
                FlinkRelMetadataQuery.reuseOrCreate(join.getCluster().getMetadataQuery())
                        .getUpsertKeysInKeyGroupRange(rows, joinKey);
        return keys != null && !keys.stream().allMatch(key -> key.contains(tested));
    }
}
