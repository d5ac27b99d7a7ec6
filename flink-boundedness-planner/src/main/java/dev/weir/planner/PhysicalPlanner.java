package dev.weir.planner;

import dev.weir.config.Settings;
import dev.weir.planner.decide.Decider;
import dev.weir.planner.extract.CorrelatedDisjunctions;
import dev.weir.planner.extract.Lineage;
import dev.weir.planner.extract.Options;
import dev.weir.planner.extract.OverWindows;
import dev.weir.planner.extract.Plans;
import dev.weir.planner.extract.TimeEqualities;
import dev.weir.planner.extract.TwinWindows;
import dev.weir.planner.grade.KnownFault;
import dev.weir.planner.nodes.OwnGrade;
import dev.weir.planner.nodes.StreamPhysicalSlidingJoin;
import dev.weir.planner.nodes.StreamPhysicalSynopsisJoin;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.rules.MultiJoin;
import org.apache.calcite.tools.RuleSets;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.table.planner.plan.PartialFinalType;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMultiJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregateBase;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkStreamProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;
import org.apache.flink.table.planner.plan.rules.logical.FlinkAggregateJoinTransposeRule;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs Flink's phases up to {@code physical}, and then rewrites the blocks.
 *
 * <p>Three of Flink's rules can hide a block or break the plan. One merges joins into a multi-join,
 * one pushes an aggregate below a join, and both can lose a table. The third takes a plain
 * timestamp for event time. Where one has fired, the statement is planned again without it.
 */
final class PhysicalPlanner {
    private static final Logger LOG = LoggerFactory.getLogger(PhysicalPlanner.class);

    private final FlinkChainedProgram<StreamOptimizeContext> program;
    private final boolean isFlinksProgram;
    private final Settings settings;
    private final StreamOptimizeContext context;
    private final List<KnownFault> faults = new ArrayList<>();

    /** A physical plan, and the logical one before the phase {@code logical}. */
    private record Attempt(RelNode logical, RelNode physical) {}

    PhysicalPlanner(
            FlinkChainedProgram<StreamOptimizeContext> program,
            boolean isFlinksProgram,
            Settings settings,
            StreamOptimizeContext context) {
        this.program = program;
        this.isFlinksProgram = isFlinksProgram;
        this.settings = settings;
        this.context = context;
    }

    /** What is wrong with Flink's own plan for the last statement. */
    List<KnownFault> faults() {
        return faults;
    }

    RelNode plan(RelNode statement) {
        RelNode plan = planOnce(statement);
        if (Plans.nodesOf(plan).noneMatch(PhysicalPlanner::isOpenHalf)) {
            return plan;
        }
        faults.clear();
        return Options.with(
                context.getTableConfig(),
                OptimizerConfigOptions.TABLE_OPTIMIZER_DISTINCT_AGG_SPLIT_ENABLED,
                false,
                () -> planOnce(statement));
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

    private RelNode planOnce(RelNode statement) {
        RelNode root = withSoundSubqueries(statement);
        Attempt stock = run(program, root, true, settings.rewrites());
        noteTwinWindows(root, stock);
        RelNode source = root;
        String mistaken = settings.rewrites() ? mistakenTime(stock.physical()) : null;
        if (mistaken != null) {
            RelNode separated = TimeEqualities.materialize(root);
            Optional<Attempt> regular =
                    tryToRun(program, separated, true, true)
                            .filter(a -> mistakenTime(a.physical()) == null);
            if (regular.isPresent()) {
                source = separated;
                stock = regular.get();
                faults.add(
                        new KnownFault(
                                TimeEqualities.describe(mistaken), true, KnownFault.REWRITE_MODE));
            }
        }
        boolean merged = count(stock.physical(), StreamPhysicalMultiJoin.class) > 0;
        // Flink's optimiser takes multi-joins with one row type to be the same join.
        boolean confused =
                different(stock.physical(), StreamPhysicalMultiJoin.class)
                        < different(stock.logical(), MultiJoin.class);
        boolean pushed =
                aggregatesBelowJoins(stock.physical()) > aggregatesBelowJoins(stock.logical());
        boolean readsLess =
                count(stock.physical(), TableScan.class) < count(stock.logical(), TableScan.class);
        Optional<Attempt> plain =
                (merged || pushed) && (settings.rewrites() || readsLess || confused)
                        ? tryToRun(withoutPushing(), source, false, settings.rewrites())
                        : Optional.empty();
        boolean isWrong =
                plain.isPresent()
                        && noteFault(stock.physical(), plain.get().physical(), merged, confused);
        if (!settings.rewrites()) {
            return stock.physical();
        }
        RelNode rewritten = rewrite(stock.physical());
        RelNode alternative = plain.isPresent() ? rewrite(plain.get().physical()) : rewritten;
        return isWrong || gains(alternative, rewritten, merged) ? alternative : rewritten;
    }

    /** Only both plans together show whether Flink takes one window for another. */
    private void noteTwinWindows(RelNode root, Attempt made) {
        if (!TwinWindows.canOccurIn(root)) {
            return;
        }
        Attempt other = tryToRun(program, root, true, !settings.rewrites()).orElse(made);
        RelNode flinks = (settings.rewrites() ? other : made).physical();
        RelNode apart = (settings.rewrites() ? made : other).physical();
        Class<?> window = StreamPhysicalOverAggregateBase.class;
        if (count(flinks, window) == count(apart, window)
                && different(flinks, window) < different(apart, window)) {
            faults.add(
                    new KnownFault(
                            TwinWindows.FAULT,
                            settings.rewrites(),
                            KnownFault.REWRITE_MODE,
                            KnownFault.Site.WINDOW));
        }
    }

    private RelNode withSoundSubqueries(RelNode statement) {
        try {
            RelNode joined = CorrelatedDisjunctions.toJoins(statement);
            if (joined.equals(statement)) {
                return statement;
            }
            faults.add(
                    new KnownFault(
                            CorrelatedDisjunctions.FAULT,
                            settings.rewrites(),
                            KnownFault.REWRITE_MODE));
            return settings.rewrites() ? joined : statement;
        } catch (RuntimeException | AssertionError e) {
            LOG.warn("Weir failed to analyse a subquery, and leaves it to Flink.", e);
            return statement;
        }
    }

    private static boolean gains(RelNode alternative, RelNode rewritten, boolean merged) {
        return flinkJoins(alternative) == 0
                || count(alternative, StreamPhysicalSlidingJoin.class)
                        > count(rewritten, StreamPhysicalSlidingJoin.class)
                || (!merged && flinkJoins(alternative) < flinkJoins(rewritten));
    }

    private boolean noteFault(RelNode stock, RelNode plain, boolean merged, boolean confused) {
        List<String> lost = new ArrayList<>(tablesScanned(plain));
        tablesScanned(stock).forEach(lost::remove);
        if (lost.isEmpty() && !confused) {
            return false;
        }
        String effect =
                lost.isEmpty()
                        ? " takes one join for another"
                        : " drops the table " + String.join(" and ", lost);
        faults.add(
                new KnownFault(
                        (merged ? "its multi-join" : "pushing the aggregate below the join")
                                + effect,
                        settings.rewrites(),
                        merged
                                ? "SET 'table.optimizer.multi-join.enabled' = 'false';"
                                : KnownFault.REWRITE_MODE));
        return true;
    }

    private Attempt run(
            FlinkChainedProgram<StreamOptimizeContext> phases,
            RelNode root,
            boolean mergesJoins,
            boolean keepsWindowsApart) {
        RelNode logical = root;
        RelNode plan = root;
        boolean isEarly = true;
        for (String phase : phases.getProgramNames()) {
            boolean merges = phase.equals(FlinkStreamProgram.MULTI_JOIN());
            isEarly &= !phase.equals(FlinkStreamProgram.LOGICAL());
            plan = keepsWindowsApart ? preparedFor(phase, plan) : plan;
            plan = merges && !mergesJoins ? plan : phases.get(phase).get().optimize(plan, context);
            logical = isEarly ? plan : logical;
            if (phase.equals(FlinkStreamProgram.PHYSICAL())) {
                break;
            }
        }
        return new Attempt(logical, plan);
    }

    private RelNode preparedFor(String phase, RelNode plan) {
        if (phase.equals(FlinkStreamProgram.DEFAULT_REWRITE())) {
            return TwinWindows.keepApart(plan, context);
        }
        return phase.equals(FlinkStreamProgram.PHYSICAL()) ? OverWindows.separate(plan) : plan;
    }

    private Optional<Attempt> tryToRun(
            FlinkChainedProgram<StreamOptimizeContext> phases,
            RelNode root,
            boolean mergesJoins,
            boolean keepsWindowsApart) {
        try {
            return Optional.of(run(phases, root, mergesJoins, keepsWindowsApart));
        } catch (RuntimeException | AssertionError e) {
            LOG.debug("Flink has no other plan for this statement.", e);
            return Optional.empty();
        }
    }

    private FlinkChainedProgram<StreamOptimizeContext> withoutPushing() {
        if (!isFlinksProgram) {
            return program;
        }
        FlinkChainedProgram<StreamOptimizeContext> copy =
                FlinkStreamProgram.buildProgram(context.getTableConfig());
        copy.getFlinkRuleSetProgram(FlinkStreamProgram.LOGICAL())
                .get()
                .remove(RuleSets.ofList(FlinkAggregateJoinTransposeRule.EXTENDED));
        return copy;
    }

    private RelNode rewrite(RelNode plan) {
        return new PlanRewriter(deciderFor(plan), plan, context.needFinalTimeIndicatorConversion())
                .rewrite(plan);
    }

    private Decider deciderFor(RelNode plan) {
        return new Decider(settings, List.of(plan), node -> Plans.isInsertOnly(node, context));
    }

    private @Nullable String mistakenTime(RelNode plan) {
        if (count(plan, StreamPhysicalIntervalJoin.class) == 0) {
            return null;
        }
        Lineage lineage = deciderFor(plan).lineage();
        return Plans.nodesOf(plan)
                .flatMap(
                        node ->
                                node instanceof StreamPhysicalIntervalJoin join
                                        ? TimeEqualities.mistakenTime(join, lineage).stream()
                                        : Stream.empty())
                .findFirst()
                .orElse(null);
    }

    private List<String> tablesScanned(RelNode plan) {
        Lineage lineage = deciderFor(plan).lineage();
        return Plans.nodesOf(plan)
                .filter(TableScan.class::isInstance)
                .map(scan -> lineage.of(scan).name())
                .toList();
    }

    private static long flinkJoins(RelNode plan) {
        return count(plan, StreamPhysicalJoin.class)
                + count(plan, StreamPhysicalMultiJoin.class)
                - count(plan, StreamPhysicalSynopsisJoin.class);
    }

    private static long aggregatesBelowJoins(RelNode plan) {
        if (plan instanceof Join
                || plan instanceof MultiJoin
                || plan instanceof StreamPhysicalMultiJoin) {
            return count(plan, Aggregate.class) + count(plan, StreamPhysicalGroupAggregate.class);
        }
        return plan.getInputs().stream().mapToLong(PhysicalPlanner::aggregatesBelowJoins).sum();
    }

    private static long count(RelNode plan, Class<?> kind) {
        return Plans.nodesOf(plan).filter(kind::isInstance).count();
    }

    private static long different(RelNode plan, Class<?> kind) {
        return Plans.nodesOf(plan)
                .filter(kind::isInstance)
                .map(RelOptUtil::toString)
                .distinct()
                .count();
    }
}
