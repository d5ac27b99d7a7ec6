package dev.weir.planner;

import dev.weir.planner.decide.Decider;
import dev.weir.planner.decide.Decision;
import dev.weir.planner.decide.Rewrite;
import dev.weir.planner.extract.Block;
import dev.weir.planner.extract.Regrouping;
import dev.weir.planner.nodes.SynopsisPlanBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.PartialFinalType;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces each block that qualifies. It tries the largest first, and then the blocks inside it.
 */
final class PlanRewriter {
    private static final Logger LOG = LoggerFactory.getLogger(PlanRewriter.class);

    private final Decider decider;
    private final Map<RelNode, RelNode> rewritten = new HashMap<>();

    PlanRewriter(Decider decider) {
        this.decider = decider;
    }

    RelNode rewrite(RelNode node) {
        RelNode result = rewritten.get(node);
        if (result == null) {
            result = replaceBlock(node);
            if (result == null) {
                List<RelNode> inputs = node.getInputs().stream().map(this::rewrite).toList();
                result =
                        inputs.equals(node.getInputs())
                                ? node
                                : node.copy(node.getTraitSet(), inputs);
            }
            rewritten.put(node, result);
        }
        return result;
    }

    private @Nullable RelNode replaceBlock(RelNode top) {
        if (top instanceof StreamPhysicalGroupAggregate aggregate
                && aggregate.partialFinalType() == PartialFinalType.FINAL) {
            return null;
        }
        try {
            Block block = Block.endingAt(top, this::rewrite);
            Decision decision = block == null ? null : decider.decide(block);
            Rewrite rewrite = decision == null ? null : decision.rewrite();
            if (decision == null || rewrite == null) {
                return null;
            }
            RelNode plan = SynopsisPlanBuilder.build(decision, rewrite, decider.settings());
            // A DISTINCT over expressions that the join cannot compute is a block of its own.
            Regrouping regrouping = rewrite.extraction().regrouping();
            boolean leavesDistinct =
                    regrouping != null
                            && regrouping.calls().isEmpty()
                            && decision.block().inputs().size() > 1;
            return leavesDistinct ? rewrite(plan) : plan;
        } catch (RuntimeException | AssertionError e) {
            LOG.warn("Weir failed to rewrite a block, and leaves it to Flink.", e);
            return null;
        }
    }
}
