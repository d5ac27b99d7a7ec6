package dev.weir.planner.grade;

import dev.weir.core.query.Size;
import dev.weir.planner.decide.BlockFixes;
import dev.weir.planner.extract.Expressions;
import dev.weir.planner.extract.Keys;
import dev.weir.planner.extract.Lineage;
import dev.weir.planner.extract.Plans;
import dev.weir.planner.extract.RowFacts;
import dev.weir.planner.extract.Ttl;
import dev.weir.report.StateGrade;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.logical.MatchRecognize;
import org.apache.flink.table.planner.plan.logical.SessionWindowSpec;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalChangelogNormalize;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalLimit;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMatch;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalSink;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalTemporalSort;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowDeduplicate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowRank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowTableFunction;
import org.apache.flink.table.planner.plan.utils.RankProcessStrategy;
import org.apache.flink.table.planner.plan.utils.RankUtil;
import org.apache.flink.table.runtime.operators.rank.ConstantRankRange;
import org.apache.flink.table.runtime.operators.rank.VariableRankRange;
import org.jspecify.annotations.Nullable;

/** Grades the operators that rank, sort, match or normalise the rows of one input. */
final class RowGrades {
    private final Lineage lineage;
    private final long maxEntries;

    RowGrades(Lineage lineage, long maxEntries) {
        this.lineage = lineage;
        this.maxEntries = maxEntries;
    }

    /** Null if the node is none of these. */
    @Nullable Grade of(RelNode node) {
        if (node.getInputs().size() != 1) {
            return null;
        }
        RowFacts input = lineage.of(node.getInput(0));
        if (node instanceof StreamPhysicalRank rank) {
            return rank(rank, input).under(Ttl.of(rank), "a key that has expired is ranked anew");
        }
        if (node instanceof Sort sort) {
            return sort(sort, input);
        }
        if (node instanceof StreamPhysicalWindowRank rank) {
            return windowed("The window Top-N", input, rank.windowing().isRowtime());
        }
        if (node instanceof StreamPhysicalWindowDeduplicate deduplicate) {
            return windowed(
                    "The window deduplication",
                    input,
                    deduplicate.getWindowingStrategy().isRowtime());
        }
        if (node instanceof StreamPhysicalWindowTableFunction function
                && function.windowing().getWindow() instanceof SessionWindowSpec) {
            return windowed("The session window", input, function.windowing().isRowtime());
        }
        if (node instanceof StreamPhysicalMatch match) {
            return match(match, input);
        }
        if (node instanceof StreamPhysicalChangelogNormalize normalize) {
            return Grade.perKey(
                            Keys.of(input, normalize.uniqueKeys()),
                            Size.ONE,
                            maxEntries,
                            "To complete the changelog of "
                                    + input.name()
                                    + ", Flink keeps the last row")
                    .under(
                            Ttl.of(node),
                            "an update of a row that has expired becomes a second insert");
        }
        if (node instanceof StreamPhysicalSink sink && sink.upsertMaterialize()) {
            String table = sink.contextResolvedTable().getIdentifier().getObjectName();
            Keys keys =
                    Keys.of(
                            input,
                            sink.contextResolvedTable().getResolvedSchema().getPrimaryKeyIndexes());
            return Grade.of(
                            StateGrade.PER_KEY,
                            "The primary key of "
                                    + table
                                    + " is not the upsert key of the query, so the upsert"
                                    + " materialiser keeps the live rows for each "
                                    + keys.names()
                                    + ".")
                    .under(Ttl.of(node), "a row that has expired cannot be deleted");
        }
        return null;
    }

    private static Grade windowed(String subject, RowFacts input, boolean usesEventTime) {
        return Grade.of(
                        StateGrade.TIME,
                        subject
                                + " on "
                                + input.name()
                                + " frees its rows when their window closes.")
                .droppingLateRowsIf(usesEventTime);
    }

    private Grade rank(StreamPhysicalRank rank, RowFacts input) {
        Keys keys = Keys.of(input, rank.partitionKey().toArray());
        if (RankUtil.canConvertToDeduplicate(rank)) {
            // Only the form that waits for the watermark can emit the first row once and for all.
            return Grade.perKey(
                            keys,
                            Size.ONE,
                            maxEntries,
                            "The deduplication of " + input.name() + " keeps one row")
                    .droppingLateRowsIf(rank.sortOnRowTime() && Plans.isInsertOnly(rank));
        }
        String subject = "The Top-N on " + input.name();
        if (rank.rankStrategy() instanceof RankProcessStrategy.RetractStrategy) {
            return keepingLiveRows(rank, input, subject);
        }
        if (rank.rankRange() instanceof ConstantRankRange range) {
            return Grade.perKey(
                    keys,
                    Size.of(range.getRankEnd()),
                    maxEntries,
                    subject + " keeps " + range.getRankEnd() + " rows");
        }
        return rank.rankRange() instanceof VariableRankRange
                ? Grade.of(
                        StateGrade.PER_KEY,
                        subject
                                + " keeps as many rows as a column says, for each "
                                + keys.names()
                                + ".")
                : Grade.of(StateGrade.GROWS, subject + " has no last rank, so it keeps every row.");
    }

    private Grade sort(Sort sort, RowFacts input) {
        if (sort instanceof StreamPhysicalTemporalSort) {
            var time =
                    sort.getRowType()
                            .getFieldList()
                            .get(sort.getCollation().getKeys().get(0))
                            .getType();
            return Grade.of(
                            StateGrade.TIME,
                            "The sort of "
                                    + input.name()
                                    + " holds rows until their time has come.")
                    .droppingLateRowsIf(!FlinkTypeFactory.isProctimeIndicatorType(time));
        }
        if (sort.fetch == null) {
            return Grade.of(StateGrade.GROWS, "The sort of " + input.name() + " keeps every row.");
        }
        String subject =
                (sort instanceof StreamPhysicalLimit ? "The LIMIT on " : "The Top-N on ")
                        + input.name();
        long rows =
                (long) RexLiteral.intValue(sort.fetch)
                        + (sort.offset == null ? 0 : RexLiteral.intValue(sort.offset));
        Grade grade =
                Plans.isInsertOnly(sort.getInput())
                        ? Grade.perKey(
                                Keys.of(input),
                                Size.of(rows),
                                maxEntries,
                                subject + " keeps " + rows + " rows")
                        : keepingLiveRows(sort, input, subject);
        return grade.under(Ttl.of(sort), "rows that have expired are ranked anew");
    }

    /** Over updates, a row can move up at any time. */
    private Grade keepingLiveRows(RelNode node, RowFacts input, String subject) {
        Keys keys = Keys.ofUpdating(node.getInput(0), input);
        return keys == null
                ? Grade.of(StateGrade.GROWS, subject + " keeps every row of its updating input.")
                : Grade.perKey(
                        keys, Size.ONE, maxEntries, subject + " keeps a row of its updating input");
    }

    private Grade match(StreamPhysicalMatch node, RowFacts input) {
        MatchRecognize match = node.getLogicalMatch();
        var time =
                node.getInput()
                        .getRowType()
                        .getFieldList()
                        .get(match.orderKeys().getKeys().get(0))
                        .getType();
        boolean usesEventTime = FlinkTypeFactory.isRowtimeIndicatorType(time);
        String subject = "MATCH_RECOGNIZE on " + input.name();
        if (match.interval() != null) {
            return Grade.of(
                            StateGrade.TIME,
                            subject + " drops a partial match when its WITHIN interval ends.")
                    .droppingLateRowsIf(usesEventTime);
        }
        boolean hasNoLongestMatch =
                Expressions.findCall(
                                match.pattern(),
                                call ->
                                        call.isA(SqlKind.PATTERN_QUANTIFIER)
                                                && RexLiteral.intValue(call.getOperands().get(2))
                                                        < 0)
                        != null;
        Keys keys = Keys.of(input, match.partitionKeys().toArray());
        Grade grade =
                hasNoLongestMatch
                        ? Grade.of(
                                StateGrade.GROWS,
                                subject
                                        + " has no WITHIN, and its pattern has no longest match, so"
                                        + " a partial match can hold any number of rows.")
                        : Grade.of(
                                StateGrade.PER_KEY,
                                subject
                                        + " has no WITHIN, so it keeps a partial match"
                                        + (keys.isEmpty()
                                                ? "."
                                                : " for each " + keys.names() + "."));
        return grade.droppingLateRowsIf(usesEventTime)
                .withFixes(List.of("WITHIN INTERVAL '1' HOUR" + BlockFixes.EXAMPLE));
    }
}
