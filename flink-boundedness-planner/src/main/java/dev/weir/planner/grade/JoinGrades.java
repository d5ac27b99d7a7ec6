package dev.weir.planner.grade;

import dev.weir.planner.decide.ColumnNames;
import dev.weir.planner.decide.Decision;
import dev.weir.planner.extract.FlinkInternals;
import dev.weir.planner.extract.Keys;
import dev.weir.planner.extract.Lineage;
import dev.weir.planner.extract.RowFacts;
import dev.weir.planner.extract.TimeEqualities;
import dev.weir.planner.extract.Ttl;
import dev.weir.report.StateGrade;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.IntFunction;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.flink.table.planner.plan.nodes.exec.spec.IntervalJoinSpec.WindowBounds;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalDeltaJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalLookupJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMultiJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalTemporalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowJoin;
import org.apache.flink.table.planner.plan.utils.TemporalJoinUtil;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/** Grades the joins that Flink runs. */
final class JoinGrades {
    private static final String EXPIRED_ROWS = "a row that has expired no longer joins";

    private final Lineage lineage;
    private final Blocks blocks;
    private final ColumnNames names;

    JoinGrades(Lineage lineage, Blocks blocks, ColumnNames names) {
        this.lineage = lineage;
        this.blocks = blocks;
        this.names = names;
    }

    /** Null if the node is no join. */
    @Nullable Grade of(RelNode node) {
        if (node instanceof StreamPhysicalJoin join) {
            Grade grade =
                    regular(
                            join,
                            List.of(join.getJoinType()),
                            side ->
                                    side == 0
                                            ? join.joinSpec().getLeftKeys()
                                            : join.joinSpec().getRightKeys());
            return new TimeConditions(join, lineage, names)
                    .explain(grade)
                    .under(Ttl.of(join), EXPIRED_ROWS);
        }
        if (node instanceof StreamPhysicalMultiJoin join) {
            return regular(join, join.getJoinTypes(), join::getJoinKeyIndices)
                    .under(Ttl.of(join), EXPIRED_ROWS);
        }
        if (node instanceof StreamPhysicalIntervalJoin join) {
            return interval(join);
        }
        if (node instanceof StreamPhysicalWindowJoin join) {
            return Grade.of(
                            StateGrade.TIME,
                            "The window join of "
                                    + lineage.of(join).name()
                                    + " frees its rows when their window closes.")
                    .droppingLateRowsIf(join.leftWindowing().isRowtime());
        }
        if (node instanceof StreamPhysicalTemporalJoin join) {
            RowFacts versions = lineage.of(join.getRight());
            return Grade.of(
                            StateGrade.PER_KEY,
                            "The temporal join keeps the latest version of "
                                    + versions.name()
                                    + " for each "
                                    + Keys.of(versions, join.joinSpec().getRightKeys()).names()
                                    + ".")
                    .droppingLateRowsIf(TemporalJoinUtil.isRowTimeJoin(join.joinSpec()))
                    .under(Ttl.of(join), "a version that has expired no longer joins");
        }
        if (node instanceof StreamPhysicalLookupJoin join) {
            return join.upsertMaterialize()
                    ? Grade.of(
                                    StateGrade.PER_KEY,
                                    "The lookup join keeps what it looked up for each row of "
                                            + lineage.of(join).name()
                                            + ", to retract it later.")
                            .under(Ttl.of(join), "a row that has expired cannot be retracted")
                    : Grade.of(
                            StateGrade.NONE,
                            "The lookup join asks an external table for each row of "
                                    + lineage.of(join).name()
                                    + ", and stores nothing.");
        }
        return node instanceof StreamPhysicalDeltaJoin
                ? Grade.of(
                        StateGrade.NONE,
                        "The delta join of "
                                + lineage.of(node).name()
                                + " looks rows up in its tables, and stores nothing.")
                : null;
    }

    /** Gives the grade of an operator the verdict and the fixes of the join that it replaces. */
    Grade withAdviceOn(StreamPhysicalJoin join, Grade grade) {
        Decision decision = Objects.requireNonNull(blocks.decisionOn(join));
        return new TimeConditions(join, lineage, names)
                .explain(
                        grade.withVerdict(decision.verdict()).withFixes(blocks.fixesFor(decision)));
    }

    private Grade regular(RelNode join, List<JoinRelType> types, IntFunction<int[]> keysOfSide) {
        List<String> kept = new ArrayList<>();
        boolean grows = false;
        for (int side = 0; side < join.getInputs().size(); side++) {
            RowFacts input = lineage.of(join.getInput(side));
            Keys keys = keysOfRows(join.getInput(side), keysOfSide.apply(side));
            grows |= keys == null;
            kept.add(
                    keys == null
                            ? "every row of " + input.name()
                            : "one row of "
                                    + input.name()
                                    + (keys.isEmpty() ? "" : " for each " + keys.names()));
        }
        Grade grade =
                Grade.of(
                        grows ? StateGrade.GROWS : StateGrade.PER_KEY,
                        "Flink's join keeps " + String.join(" and ", kept) + ".");
        Decision decision = blocks.decisionOn(join);
        if (decision != null) {
            return blocks.explain(grade, decision);
        }
        JoinRelType unsupported =
                types.stream()
                        .filter(type -> type.isOuterJoin() || type == JoinRelType.ANTI)
                        .findFirst()
                        .orElse(null);
        if (unsupported == null) {
            return grade.because("Weir leaves a join with a TTL alone.");
        }
        String kind =
                unsupported == JoinRelType.ANTI
                        ? "an anti join (NOT EXISTS or NOT IN)"
                        : "a " + unsupported.name().toLowerCase(Locale.ROOT) + " outer join";
        return grade.because("It is " + kind + ", which the theorems do not cover.");
    }

    /** What tells the stored rows of an input apart, or null if each new row can be another. */
    private @Nullable Keys keysOfRows(RelNode input, int[] joinKeys) {
        RowFacts facts = lineage.of(input);
        Keys updated = Keys.ofUpdating(input, facts);
        if (updated != null) {
            return updated;
        }
        return Keys.tellApartAllOf(facts, joinKeys) ? new Keys(facts.fields()) : null;
    }

    private Grade interval(StreamPhysicalIntervalJoin join) {
        WindowBounds bounds = FlinkInternals.boundsOf(join);
        Duration band =
                Duration.ofMillis(
                        Math.max(0, bounds.getLeftUpperBound() - bounds.getLeftLowerBound()));
        Grade grade =
                Grade.of(
                                StateGrade.TIME,
                                "The interval join of "
                                        + lineage.of(join).name()
                                        + " frees a row once its band of "
                                        + TimeUtils.formatWithHighestUnit(band)
                                        + " has passed.")
                        .droppingLateRowsIf(bounds.isEventTime());
        // Only an equality of times can be planned anew.
        boolean isAvoidable = !blocks.rewrites() && band.isZero();
        return TimeEqualities.mistakenTime(join, lineage)
                .map(
                        time ->
                                new KnownFault(
                                        TimeEqualities.describe(time),
                                        false,
                                        KnownFault.REWRITE_MODE))
                .map(
                        fault ->
                                grade.lossy(fault.note())
                                        .withFixes(isAvoidable ? List.of(fault.fix()) : List.of()))
                .orElse(grade);
    }
}
