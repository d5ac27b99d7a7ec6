package dev.weir.planner;

import dev.weir.config.Adopting;
import dev.weir.config.Settings;
import dev.weir.planner.choose.Chooser;
import dev.weir.planner.choose.SharedBlock;
import dev.weir.planner.facts.Lineage;
import dev.weir.planner.facts.PlanFacts;
import dev.weir.planner.flink.Normalizers;
import dev.weir.planner.flink.Options;
import dev.weir.planner.flink.Plans;
import dev.weir.planner.flink.SharedResults;
import dev.weir.planner.flink.SketchCall;
import dev.weir.planner.grade.KnownFault;
import dev.weir.planner.nodes.OwnGrade;
import dev.weir.planner.nodes.StreamPhysicalOwnUid;
import dev.weir.planner.repair.ColumnRankBounds;
import dev.weir.planner.repair.CorrelatedSubqueries;
import dev.weir.planner.repair.DroppedTables;
import dev.weir.planner.repair.DroppedTables.Alternative;
import dev.weir.planner.repair.Findings;
import dev.weir.planner.repair.IntervalJoins;
import dev.weir.planner.repair.MisboundSubqueries;
import dev.weir.planner.repair.MissedRetractions;
import dev.weir.planner.repair.Phases;
import dev.weir.planner.repair.Phases.Attempt;
import dev.weir.planner.repair.Ranks;
import dev.weir.planner.repair.TiedLags;
import dev.weir.planner.repair.TwinWindows;
import dev.weir.planner.repair.UnreadableBands;
import dev.weir.planner.repair.UpdatedJoins;
import dev.weir.planner.repair.UpdatedMultiJoins;
import dev.weir.planner.repair.UpdatingTopOnes;
import dev.weir.planner.sketch.UnsupportedCounts;
import dev.weir.planner.sliding.StreamPhysicalSlidingJoin;
import dev.weir.planner.synopsis.StreamPhysicalSynopsisJoin;
import java.util.List;
import java.util.Optional;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.table.planner.plan.PartialFinalType;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMultiJoin;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkStreamProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;
import org.jspecify.annotations.Nullable;

/** Runs Flink's phases up to {@code physical}, repairs what they get wrong, and rewrites. */
final class PhysicalPlanner {
    private final Phases flinks;
    private final boolean isFlinksProgram;
    private final Settings settings;
    private final boolean rewrites;
    private final boolean repairs;
    private final StreamOptimizeContext context;
    private final Findings findings;
    private final IntervalJoins intervalJoins;
    private final UpdatingTopOnes topOnes;

    /**
     * A run of Flink's phases, and what Weir has made of it.
     *
     * @param chooser null if the plan is not rewritten
     */
    record Finished(Attempt attempt, RelNode plan, @Nullable Chooser chooser) {}

    PhysicalPlanner(
            FlinkChainedProgram<StreamOptimizeContext> program,
            boolean isFlinksProgram,
            Settings settings,
            boolean rewrites,
            StreamOptimizeContext context) {
        this.rewrites = rewrites;
        this.isFlinksProgram = isFlinksProgram;
        this.settings = settings;
        this.context = context;
        Adopting adopting = settings.adopting();
        repairs = rewrites && (adopting == null || !adopting.keepsRepairsOff());
        findings = new Findings(repairs);
        Phases phases = ColumnRankBounds.repairedIn(Phases.of(program, context), findings);
        flinks = repairs ? UnreadableBands.avoidedIn(phases) : phases;
        intervalJoins = new IntervalJoins(context, this::lineageOf, findings);
        topOnes = new UpdatingTopOnes(context, findings);
    }

    /** What is wrong with Flink's own plan for the statement, given the finished plan. */
    List<KnownFault> faults(RelNode finished) {
        UpdatedJoins.detect(finished, findings);
        return findings.faults();
    }

    /** The repairs that must follow grading. */
    RelNode withRepairedJoins(RelNode graded) {
        RelNode plan = repairs ? UpdatedJoins.repair(graded) : graded;
        return findings.replacesJoins() ? StreamPhysicalOwnUid.aboveJoins(plan) : plan;
    }

    Finished plan(RelNode statement) {
        Phases apart = TwinWindows.avoidedIn(flinks, context);
        RelNode counted = rewrites ? UnsupportedCounts.sketchedIn(statement, settings) : statement;
        RelNode bound = MisboundSubqueries.repair(counted, findings);
        RelNode root = CorrelatedSubqueries.repair(bound, flinks, findings);
        Attempt first = (repairs ? apart : flinks).run(root);
        Attempt stock =
                UpdatedMultiJoins.avoidedIn(
                        intervalJoins.withRegularJoins(first), context, findings);
        Optional<Alternative> plain =
                DroppedTables.alternativeTo(
                        stock, isFlinksProgram, context, this::lineageOf, findings);
        // A plan that avoids twin windows is not worth a third run to say that it does.
        if (!repairs || (plain.isEmpty() && stock.equals(first))) {
            TwinWindows.detect(first, repairs ? flinks : apart, findings);
        }
        Finished best = repairs ? withoutOpenHalves(better(stock, plain)) : finish(stock);
        return new Finished(
                best.attempt(), withRetractions(topOnes.repair(best.plan())), best.chooser());
    }

    /** A Top-N that now retracts runs on another function, which has faults of its own. */
    private RelNode withRetractions(RelNode plan) {
        RelNode repaired = MissedRetractions.repair(plan, context, findings);
        return repaired.equals(plan) ? plan : Ranks.repair(repaired, topOnes, context, findings);
    }

    private Finished finish(Attempt attempt) {
        RelNode joins = intervalJoins.withWiderBands(attempt.physical());
        RelNode plan = Ranks.repair(TiedLags.repair(joins, findings), topOnes, context, findings);
        return rewrites
                ? rewrite(attempt, SharedBlock.readingRewritten(withClosableNormalizers(plan)))
                : new Finished(attempt, plan, null);
    }

    private RelNode withClosableNormalizers(RelNode plan) {
        return settings.keyOptions().isEmpty() ? plan : Normalizers.withWatermarks(plan, context);
    }

    private Finished rewrite(Attempt attempt, RelNode plan) {
        SharedResults.note(plan, context);
        Chooser chooser =
                Chooser.choose(
                        plan,
                        !context.needFinalTimeIndicatorConversion(),
                        factsOf(plan),
                        Rewrites.decidersFor(plan, context));
        RelNode rewritten = chooser.rewritten();
        return new Finished(
                attempt,
                rewritten.equals(plan)
                        ? plan
                        : Ranks.repairRewritten(rewritten, topOnes, context, findings),
                chooser);
    }

    private Finished better(Attempt stock, Optional<Alternative> plain) {
        if (plain.isEmpty()) {
            return finish(stock);
        }
        Finished other = finish(plain.get().attempt());
        if (plain.get().isRequired() || flinkJoins(other) == 0) {
            return other;
        }
        Finished own = finish(stock);
        boolean gains =
                count(other, StreamPhysicalSlidingJoin.class)
                                > count(own, StreamPhysicalSlidingJoin.class)
                        || (!plain.get().wasMerged() && flinkJoins(other) < flinkJoins(own));
        return gains ? other : own;
    }

    private Finished withoutOpenHalves(Finished split) {
        if (Plans.nodesOf(split.plan()).noneMatch(node -> isOpenHalf(node) || splitsSketch(node))) {
            return split;
        }
        Attempt attempt = split.attempt();
        return Options.with(
                context.getTableConfig(),
                OptimizerConfigOptions.TABLE_OPTIMIZER_DISTINCT_AGG_SPLIT_ENABLED,
                false,
                () ->
                        attempt.again(FlinkStreamProgram.LOGICAL_REWRITE(), attempt.phases())
                                .map(this::finish)
                                .orElse(split));
    }

    /** A split aggregate would keep a sketch for each of its buckets. Sketches merge instead. */
    private boolean splitsSketch(RelNode node) {
        return SketchCall.allIn(node).stream()
                        .anyMatch(call -> SketchCall.countsDistinct(call.operator()))
                && context.getTableConfig()
                        .get(OptimizerConfigOptions.TABLE_OPTIMIZER_DISTINCT_AGG_SPLIT_ENABLED);
    }

    /**
     * The upper half of a split aggregate does not see the times of rows, by which a declared key
     * closes.
     */
    private static boolean isOpenHalf(RelNode node) {
        if (node instanceof OwnGrade
                || !(node instanceof StreamPhysicalGroupAggregate upper
                        && upper.partialFinalType() == PartialFinalType.FINAL)) {
            return false;
        }
        return Plans.nodesOf(node.getInput(0))
                .filter(StreamPhysicalGroupAggregate.class::isInstance)
                .findFirst()
                .filter(OwnGrade.class::isInstance)
                .isPresent();
    }

    private PlanFacts factsOf(RelNode plan) {
        return new PlanFacts(
                settings,
                List.of(plan),
                node -> Plans.isInsertOnly(topOnes.truthful(node), context));
    }

    private Lineage lineageOf(RelNode plan) {
        return new PlanFacts(settings, List.of(plan), node -> Plans.isInsertOnly(node, context))
                .lineage();
    }

    private static long flinkJoins(Finished finished) {
        return count(finished, StreamPhysicalJoin.class)
                + count(finished, StreamPhysicalMultiJoin.class)
                - count(finished, StreamPhysicalSynopsisJoin.class);
    }

    private static long count(Finished finished, Class<?> kind) {
        return Plans.nodesOf(finished.plan()).filter(kind::isInstance).count();
    }
}
