package dev.weir.planner;

import dev.weir.WeirOptions.Mode;
import dev.weir.config.Adopting;
import dev.weir.config.Settings;
import dev.weir.planner.PhysicalPlanner.Finished;
import dev.weir.planner.adopt.StreamExecAdopted;
import dev.weir.planner.adopt.Trial;
import dev.weir.planner.advice.Graded;
import dev.weir.planner.advice.StreamPhysicalAdvisedExchange;
import dev.weir.planner.choose.Choices;
import dev.weir.planner.choose.Chooser;
import dev.weir.planner.choose.Preference;
import dev.weir.planner.choose.SharedBlock;
import dev.weir.planner.closing.ClosingSinks;
import dev.weir.planner.closing.StreamPhysicalEveryChange;
import dev.weir.planner.facts.PlanFacts;
import dev.weir.planner.facts.TimeFlow;
import dev.weir.planner.flink.PlannerFailures;
import dev.weir.planner.flink.Plans;
import dev.weir.planner.flink.StatementScope;
import dev.weir.planner.flink.UpsertSinks;
import dev.weir.planner.grade.KnownFault;
import dev.weir.planner.grade.PlanGrader;
import dev.weir.planner.nodes.StreamPhysicalRetractions;
import dev.weir.planner.rejects.Rejects;
import dev.weir.planner.repair.UpdatedJoins;
import dev.weir.planner.sharing.Sharing;
import dev.weir.planner.sketch.SketchInputs;
import dev.weir.planner.sketch.StreamPhysicalSketchCache;
import dev.weir.planner.sliding.StreamPhysicalSlidingJoin;
import dev.weir.planner.synopsis.StreamPhysicalSynopsisJoin;
import dev.weir.report.Guarantee;
import dev.weir.report.QueryReport;
import dev.weir.report.StateGrade;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkStreamProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Flink's optimisation of a streaming plan, with Weir's steps added. They come after the phase
 * {@code physical}, where filters are pushed down and changelog modes are not yet inferred.
 *
 * <pre>
 * Flink's phases, with repairs - facts - choices - Flink's last phase - grades
 * </pre>
 *
 * Report mode makes the same choices, and finishes Flink's own plan instead.
 */
final class WeirProgram extends FlinkChainedProgram<StreamOptimizeContext> {
    private static final Logger LOG = LoggerFactory.getLogger(WeirProgram.class);

    /** Set while a caller plans only to grade the result itself. */
    private static final ThreadLocal<Caller> CALLER = new ThreadLocal<>();

    /**
     * One who takes each block that is planned.
     *
     * @param earlier null unless the statement is one block
     */
    record Caller(boolean mayRewrite, @Nullable PhaseResults earlier, Consumer<Planned> blocks) {}

    /**
     * One block of a statement set, or a whole statement.
     *
     * @param faults what is wrong with Flink's own plan for it
     */
    record Planned(Choices choices, List<KnownFault> faults, boolean isWholeStatement) {}

    private final @Nullable FlinkChainedProgram<StreamOptimizeContext> custom;

    /** Runs the user's own program, if there is one, in place of Flink's. */
    WeirProgram(@Nullable FlinkChainedProgram<StreamOptimizeContext> custom) {
        this.custom = custom;
    }

    /** Plans without grading or refusing. */
    static <T> T withoutGrading(Caller caller, Supplier<T> planning) {
        CALLER.set(caller);
        try {
            return planning.get();
        } finally {
            CALLER.remove();
        }
    }

    @Override
    public RelNode optimize(RelNode block, StreamOptimizeContext context) {
        Trial trial = CALLER.get() == null ? Trial.running() : null;
        return trial == null
                ? optimize(block, context, null)
                : trial.withOptions(
                        context.getTableConfig(), () -> optimize(block, context, trial));
    }

    private RelNode optimize(RelNode block, StreamOptimizeContext context, @Nullable Trial trial) {
        Settings settings = Settings.read(context.getTableConfig());
        Preference.checkNamesIn(settings);
        // Flink's program depends on options, so it is built for each plan.
        FlinkChainedProgram<StreamOptimizeContext> flink =
                custom != null ? custom : FlinkStreamProgram.buildProgram(context.getTableConfig());
        Caller caller = CALLER.get();
        if (!flink.getProgramNames().contains(FlinkStreamProgram.PHYSICAL())
                || (settings.mode() == Mode.OFF && caller == null)) {
            RelNode stock = flink.optimize(block, context);
            SketchInputs.requireInserts(stock);
            return trial == null
                    ? stock
                    : trial.watch(stock, Choices.none(stock), false, settings, context);
        }
        PhaseResults earlier = caller == null ? null : caller.earlier();
        RelNode root = earlier == null ? block : earlier.firstOf(block);
        ExecNodes.register();
        StatementScope.enter(root, context);
        boolean rewrites = settings.rewrites() && (caller == null || caller.mayRewrite());
        FlinkChainedProgram<StreamOptimizeContext> phases =
                earlier != null
                        ? earlier.remembering(flink)
                        : rewrites ? flink : new PhaseResults().remembering(flink);
        PhysicalPlanner planner =
                new PhysicalPlanner(phases, custom == null, settings, rewrites, context);
        Finished physical = planner.plan(root);
        RelNode plan = finish(root, physical, flink, context);
        SketchInputs.requireInserts(plan);
        Finished rewritten = rewrites ? physical : predict(root, phases, settings, context);
        Choices choices = choicesOf(rewritten, rewrites, plan);
        Planned planned =
                new Planned(
                        choices, planner.faults(plan), context.needFinalTimeIndicatorConversion());
        RelNode result = plan;
        if (caller != null) {
            caller.blocks().accept(planned);
            Rejects.check(settings, context);
        } else {
            RelNode graded =
                    graded(
                            plan,
                            planned,
                            settings,
                            new PlannedStatement(this, root, context),
                            trial == null);
            result =
                    forTheJob(
                            planner.withRepairedJoins(ClosingSinks.finish(graded)),
                            planned,
                            settings,
                            context,
                            trial);
        }
        if (!planned.isWholeStatement()) {
            RelNode predicted = finishIfOther(root, rewritten, physical, flink, context);
            PlannedStatement.noteSharedBlock(root, result);
            SharedBlock.note(result, choices, predicted == null ? result : predicted);
        }
        return result;
    }

    /** Adds what only a job needs, and no grade depends on. */
    private static RelNode forTheJob(
            RelNode plan,
            Planned planned,
            Settings settings,
            StreamOptimizeContext context,
            @Nullable Trial trial) {
        RelNode result = plan;
        if (trial != null) {
            boolean isRepaired = planned.faults().stream().anyMatch(KnownFault::isAvoided);
            result = trial.watch(result, planned.choices(), isRepaired, settings, context);
        }
        result = settings.rewrites() ? UpdatedJoins.checkingDeletes(result) : result;
        result = StreamPhysicalSketchCache.addTo(result);
        if (settings.rewrites()) {
            result = StreamPhysicalEveryChange.addTo(result);
            Adopting adopting = settings.adopting();
            if (adopting != null && (trial == null || trial.givesUids())) {
                adopting.requireAllOptions();
                result = StreamExecAdopted.addTo(result);
            }
            result =
                    Rejects.addTo(
                            MiniBatches.withTimer(result, context.getTableConfig()),
                            settings,
                            context);
        }
        ClosingSinks.keepStampsOut(result);
        return settings.rewrites() && planned.isWholeStatement()
                ? Sharing.after(result, settings)
                : result;
    }

    private static Choices choicesOf(@Nullable Finished rewritten, boolean runs, RelNode plan) {
        Chooser chooser = rewritten == null ? null : rewritten.chooser();
        Choices choices =
                chooser == null
                        ? null
                        : ifPossible(
                                () ->
                                        runs
                                                ? Choices.made(chooser, plan)
                                                : Choices.predicted(chooser, plan));
        return choices == null ? Choices.none(plan) : choices;
    }

    private static @Nullable RelNode finishIfOther(
            RelNode root,
            @Nullable Finished rewritten,
            Finished physical,
            FlinkChainedProgram<StreamOptimizeContext> flink,
            StreamOptimizeContext context) {
        return rewritten == null || rewritten.plan().equals(physical.plan())
                ? null
                : ifPossible(() -> finish(root, rewritten, flink, context));
    }

    /** Runs the phases that follow {@code physical}. */
    private static RelNode finish(
            RelNode root,
            Finished physical,
            FlinkChainedProgram<StreamOptimizeContext> flink,
            StreamOptimizeContext context) {
        List<String> phases = flink.getProgramNames();
        RelNode plan = MiniBatches.withoutAssigners(physical.plan());
        return UpsertSinks.finish(
                root,
                plan,
                WeirProgram::hidesKeys,
                context,
                () -> {
                    RelNode result = plan;
                    for (String phase :
                            phases.subList(
                                    phases.indexOf(FlinkStreamProgram.PHYSICAL()) + 1,
                                    phases.size())) {
                        result = flink.get(phase).get().optimize(result, context);
                    }
                    return physical.chooser() != null
                            ? MiniBatches.keepingWatermarks(result)
                            : result;
                });
    }

    /** Report mode plans as rewrite mode does, repairs and all, and keeps only the choices. */
    private @Nullable Finished predict(
            RelNode root,
            FlinkChainedProgram<StreamOptimizeContext> phases,
            Settings settings,
            StreamOptimizeContext context) {
        return ifPossible(
                () ->
                        new PhysicalPlanner(phases, custom == null, settings, true, context)
                                .plan(root));
    }

    private static <T> @Nullable T ifPossible(Supplier<T> prediction) {
        try {
            return prediction.get();
        } catch (ValidationException | TableException refusal) {
            LOG.debug("Rewrite mode has no plan for this statement.", refusal);
        } catch (RuntimeException | AssertionError | LinkageError | StackOverflowError e) {
            PlannerFailures.tolerate("predict a rewrite", e);
        }

        return null;
    }

    /** A block that is not a whole statement is judged with the statements that read it. */
    private static RelNode graded(
            RelNode plan,
            Planned planned,
            Settings settings,
            PlannedStatement statement,
            boolean warns) {
        boolean isWholeStatement = planned.isWholeStatement();
        PlanFacts planFacts = new PlanFacts(settings, List.of(plan), Plans::isInsertOnly);
        boolean refuses = settings.mode() == Mode.STRICT && isWholeStatement;
        QueryReport report;
        RelNode annotated;
        try {
            PlanGrader grader =
                    new PlanGrader(
                            planFacts,
                            List.of(plan),
                            planned.choices(),
                            planned.faults(),
                            settings.rewrites(),
                            Map.of());
            report = grader.report();
            int advised =
                    isWholeStatement
                            ? StreamPhysicalAdvisedExchange.rankIn(
                                    plan, new Graded(report, grader.nodes(), planFacts, false))
                            : -1;
            annotated =
                    StreamPhysicalAdvisedExchange.addTo(
                            grader.annotate(plan), advised, statement::explained);
        } catch (RuntimeException | AssertionError | LinkageError | StackOverflowError e) {
            if (refuses) {
                throw e;
            }
            PlannerFailures.tolerate("grade a plan", e);
            return plan;
        }
        boolean grows = report.state().compareTo(StateGrade.TIME) > 0;
        if (grows && refuses) {
            throw new ValidationException(
                    "weir.mode is strict, and the state of this plan is graded "
                            + report.state()
                            + ". "
                            + report.reason()
                            + adviceIn(statement.advised(false)));
        }
        if (warns && isWholeStatement && (grows || report.guarantee() == Guarantee.LOSSY)) {
            PlanWarnings.log(plan, report);
        }
        return annotated;
    }

    private static String adviceIn(QueryReport report) {
        return (report.inherent() == null ? "" : "\n" + report.inherent())
                + (report.fixes().isEmpty()
                        ? ""
                        : "\nEach of these improves it:\n" + String.join("\n\n", report.fixes()));
    }

    private static boolean hidesKeys(RelNode node) {
        return node instanceof StreamPhysicalSynopsisJoin
                || node instanceof StreamPhysicalSlidingJoin
                || node instanceof StreamPhysicalRetractions
                || node instanceof TimeFlow.Filtering;
    }
}
