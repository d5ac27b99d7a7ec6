package dev.weir.planner;

import dev.weir.planner.extract.Plans;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMiniBatchAssigner;
import org.apache.flink.table.planner.plan.trait.MiniBatchInterval;
import org.apache.flink.table.planner.plan.trait.MiniBatchIntervalTrait;
import org.apache.flink.table.planner.plan.trait.MiniBatchIntervalTraitDef;
import org.apache.flink.table.planner.plan.trait.MiniBatchMode;

/**
 * Keeps the watermarks of a block that several statements share. Mini-batch replaces them by the
 * wall clock unless they are needed, and Flink asks only the last statement whether they are. To an
 * earlier one, every row would then be late.
 */
final class MiniBatches {
    /** Flink plans each reader several times, and makes new blocks for each statement set. */
    private static final Set<RelNode> READ_IN_EVENT_TIME =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private MiniBatches() {}

    /** Takes a rewritten plan. What it has copied from a shared block gets its batches anew. */
    static RelNode withoutAssigners(RelNode node) {
        if (node instanceof StreamPhysicalMiniBatchAssigner) {
            return withoutAssigners(node.getInput(0));
        }
        return Plans.mapInputs(node, MiniBatches::withoutAssigners);
    }

    /** Takes a finished plan, which then asks for the watermarks that other readers need. */
    static RelNode keepingWatermarks(RelNode node) {
        RelNode shared = Plans.sharedBlockOf(node);
        if (shared == null) {
            return Plans.mapInputs(node, MiniBatches::keepingWatermarks);
        }
        MiniBatchInterval batches =
                node.getTraitSet()
                        .getTrait(MiniBatchIntervalTraitDef.INSTANCE())
                        .getMiniBatchInterval();
        if (batches.getMode() == MiniBatchMode.RowTime) {
            READ_IN_EVENT_TIME.add(shared);
        }
        if (batches.getMode() != MiniBatchMode.ProcTime || !READ_IN_EVENT_TIME.contains(shared)) {
            return node;
        }
        MiniBatchInterval inEventTime =
                new MiniBatchInterval(batches.getInterval(), MiniBatchMode.RowTime);
        return node.copy(
                node.getTraitSet().plus(new MiniBatchIntervalTrait(inEventTime)), List.of());
    }
}
