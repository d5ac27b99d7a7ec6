package dev.weir.planner.grade;

import dev.weir.WeirOptions;
import dev.weir.config.Consent;
import dev.weir.config.Window;
import dev.weir.planner.decide.BlockFixes;
import dev.weir.planner.decide.Decider;
import dev.weir.planner.decide.SlidingDecider;
import dev.weir.planner.decide.SlidingDecision;
import dev.weir.planner.extract.Plans;
import dev.weir.report.StateGrade;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;

/**
 * Says what a sliding join would do for a join that Flink runs, or why a fallback does not apply.
 */
final class SlidingAdvice {
    private static final Window EXAMPLE = new Window(Duration.ofHours(1), 0);

    private final Decider decider;
    private final boolean withFixes;
    private final Set<RelNode> mustBeComplete = new HashSet<>();

    SlidingAdvice(Decider decider, List<RelNode> roots, boolean withFixes) {
        this.decider = decider;
        this.withFixes = withFixes;
        roots.forEach(root -> mustBeComplete.addAll(Plans.belowOuterJoins(root, false)));
    }

    Grade add(Grade grade, Join join) {
        boolean isInner =
                join.getJoinType() == JoinRelType.INNER || join.getJoinType() == JoinRelType.SEMI;
        boolean toleratesLoss = isInner && !mustBeComplete.contains(join);
        Grade advised =
                !toleratesLoss && new SlidingDecider(decider).hasFallback()
                        ? grade.because(
                                "No fallback applies in or below an outer join, an anti join or"
                                        + " EXCEPT ALL, where a lost row would invent results.")
                        : grade;
        if (grade.state().compareTo(StateGrade.TIME) <= 0) {
            return advised;
        }
        Consent consent = decider.settings().consent();
        String mode = decider.settings().rewrites() ? "" : KnownFault.REWRITE_MODE + "\n";
        SlidingDecision exact =
                new SlidingDecider(decider.given(consent.exactOnly())).decide(join, false);
        if (exact != null) {
            boolean improves = exact.state().compareTo(grade.state()) < 0;
            advised =
                    advised.because(
                                    "With weir.mode = rewrite and weir.late-rows = fail or drop, a"
                                            + " SlidingJoin frees rows exactly: "
                                            + exact.reason())
                            .withFixes(
                                    improves
                                            ? List.of(
                                                    mode
                                                            + "SET '"
                                                            + WeirOptions.LATE_ROWS.key()
                                                            + "' = 'fail';")
                                            : List.of());
            if (improves) {
                return advised;
            }
        }
        SlidingDecision windowed =
                withFixes && toleratesLoss
                        ? new SlidingDecider(decider.given(consent.with(EXAMPLE)))
                                .decide(join, true)
                        : null;
        return windowed == null
                ? advised
                : advised.withFixes(
                        List.of(
                                mode
                                        + "SET '"
                                        + WeirOptions.FALLBACK_WINDOW.key()
                                        + "' = '"
                                        + EXAMPLE
                                        + "';"
                                        + BlockFixes.EXAMPLE));
    }
}
