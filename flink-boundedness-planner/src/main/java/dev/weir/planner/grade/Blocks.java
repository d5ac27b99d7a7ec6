package dev.weir.planner.grade;

import dev.weir.planner.decide.BlockFixes;
import dev.weir.planner.decide.Decider;
import dev.weir.planner.decide.Decision;
import dev.weir.planner.extract.Block;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregateBase;
import org.jspecify.annotations.Nullable;

/** The decisions on the blocks that Flink's own joins and aggregates are part of. */
final class Blocks {
    private final Decider decider;
    private final @Nullable BlockFixes fixes;
    private final Map<RelNode, Decision> decisions = new HashMap<>();
    private final Map<Block, List<String>> fixesFound = new HashMap<>();

    /** Without {@code fixes}, none are worked out. */
    Blocks(Decider decider, @Nullable BlockFixes fixes) {
        this.decider = decider;
        this.fixes = fixes;
    }

    /**
     * Decides the block that ends at a node. Called from the top down, it leaves each join with the
     * outermost block that qualifies, or else with the outermost one.
     */
    void visit(RelNode node, boolean isReducedAbove) {
        Block block = Block.endingAt(node, UnaryOperator.identity());
        if (block == null) {
            return;
        }
        StreamPhysicalGroupAggregateBase aggregate = block.aggregate();
        // Where rewriting is on, an inner block that qualified is no longer in the plan.
        if (aggregate == null
                && block.joins().stream()
                        .allMatch(
                                join ->
                                        decisions.containsKey(join)
                                                && (decider.settings().rewrites()
                                                        || qualifies(join)))) {
            return;
        }
        Decision decision =
                isReducedAbove ? decider.decide(block).asPartOfMore() : decider.decide(block);
        if (aggregate != null) {
            decisions.put(aggregate, decision);
        }
        for (RelNode join : block.joins()) {
            boolean covers = aggregate == null || Decider.canAbsorb(aggregate);
            if (covers
                    && (!decisions.containsKey(join)
                            || (decision.rewrite() != null && !qualifies(join)))) {
                decisions.put(join, decision);
            }
        }
    }

    boolean rewrites() {
        return decider.settings().rewrites();
    }

    private boolean qualifies(RelNode join) {
        Decision decision = decisions.get(join);
        return decision != null && decision.rewrite() != null;
    }

    @Nullable Decision decisionOn(RelNode node) {
        return decisions.get(node);
    }

    List<String> fixesFor(Decision decision) {
        return fixes == null
                ? List.of()
                : fixesFound.computeIfAbsent(decision.block(), block -> fixes.of(decision));
    }

    /** Adds what the decision says to the grade of an operator that Flink runs. */
    Grade explain(Grade grade, Decision decision) {
        String unused =
                decision.rewrite() == null
                        ? ""
                        : decider.settings().rewrites()
                                ? " Weir's rule is not installed or has failed: call Weir.enable,"
                                        + " and see the log."
                                : " With weir.mode = rewrite it runs as a SynopsisJoin.";
        return grade.withVerdict(decision.verdict())
                .because(decision.reason() + unused)
                .withFixes(fixesFor(decision));
    }
}
