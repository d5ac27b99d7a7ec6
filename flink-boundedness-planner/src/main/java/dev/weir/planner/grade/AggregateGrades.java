package dev.weir.planner.grade;

import dev.weir.core.Verdict;
import dev.weir.core.query.Size;
import dev.weir.planner.decide.Decision;
import dev.weir.planner.extract.Extraction;
import dev.weir.planner.extract.Keys;
import dev.weir.planner.extract.Lineage;
import dev.weir.planner.extract.Plans;
import dev.weir.planner.extract.RowFacts;
import dev.weir.planner.extract.Ttl;
import dev.weir.report.StateGrade;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Window;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlOperator;
import org.apache.flink.table.functions.BuiltInFunctionDefinition;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlAggFunction;
import org.apache.flink.table.planner.functions.utils.AggSqlFunction;
import org.apache.flink.table.planner.plan.logical.LogicalWindow;
import org.apache.flink.table.planner.plan.logical.SlidingGroupWindow;
import org.apache.flink.table.planner.plan.logical.TumblingGroupWindow;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGlobalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGlobalWindowAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupWindowAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIncrementalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalLocalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowAggregate;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.jspecify.annotations.Nullable;

/** Grades the group, window and OVER aggregates that Flink runs. */
final class AggregateGrades {
    private static final Set<String> COLLECTING =
            Set.of("LISTAGG", "ARRAY_AGG", "JSON_ARRAYAGG", "JSON_OBJECTAGG");
    private static final Set<String> KEEPING_VALUES = Set.of("COLLECT", "PERCENTILE");
    private static final Set<String> KEEPING_VALUES_TO_RETRACT = Set.of("MIN", "MAX");
    private static final Set<String> KEEPING_ROWS_TO_RETRACT = Set.of("FIRST_VALUE", "LAST_VALUE");

    private final Lineage lineage;
    private final Blocks blocks;
    private final long maxEntries;

    /** One call of an aggregate function. */
    private record Call(SqlOperator function, boolean distinct, List<Integer> arguments) {
        boolean keepsValues(boolean retracts) {
            return distinct
                    || KEEPING_VALUES.contains(name())
                    || (retracts && KEEPING_VALUES_TO_RETRACT.contains(name()));
        }

        boolean keepsRows(boolean retracts) {
            return !distinct
                    && (COLLECTING.contains(name())
                            || (retracts && KEEPING_ROWS_TO_RETRACT.contains(name())));
        }

        String name() {
            return function.getName()
                    .toUpperCase(Locale.ROOT)
                    .replaceAll("^\\$|\\$\\d*$|_(NULL|ABSENT)_ON_NULL$", "");
        }
    }

    AggregateGrades(Lineage lineage, Blocks blocks, long maxEntries) {
        this.lineage = lineage;
        this.blocks = blocks;
        this.maxEntries = maxEntries;
    }

    /** Null if the node is no aggregate with state. */
    @Nullable Grade of(RelNode node) {
        if (node instanceof StreamPhysicalWindowAggregate aggregate) {
            return window(node).droppingLateRowsIf(aggregate.windowing().isRowtime());
        }
        if (node instanceof StreamPhysicalGlobalWindowAggregate aggregate) {
            return window(node).droppingLateRowsIf(aggregate.windowing().isRowtime());
        }
        if (node instanceof StreamPhysicalGroupWindowAggregateBase aggregate) {
            return groupWindow(aggregate);
        }
        if (node instanceof StreamPhysicalOverAggregateBase over) {
            return over.logicWindow().groups.stream()
                    .map(group -> over(over, group))
                    .max(Comparator.comparing(Grade::state))
                    .orElseThrow();
        }
        boolean isGroup =
                node instanceof StreamPhysicalGroupAggregateBase
                        && !(node instanceof StreamPhysicalLocalGroupAggregate);
        return isGroup ? group((StreamPhysicalGroupAggregateBase) node) : null;
    }

    private Grade group(StreamPhysicalGroupAggregateBase aggregate) {
        // In two phases, the first one has the original input and calls.
        boolean isSecondPhase =
                aggregate instanceof StreamPhysicalGlobalGroupAggregate
                        || aggregate instanceof StreamPhysicalIncrementalGroupAggregate;
        StreamPhysicalGroupAggregateBase first =
                isSecondPhase
                                && Plans.throughTransport(aggregate.getInput())
                                        instanceof StreamPhysicalLocalGroupAggregate local
                        ? local
                        : aggregate;
        RowFacts input = lineage.of(first.getInput());
        List<Call> calls =
                Extraction.callsOf(first).stream()
                        .map(
                                call ->
                                        new Call(
                                                call.getAggregation(),
                                                call.isDistinct(),
                                                call.getArgList()))
                        .toList();
        boolean hasOwnInput = !first.equals(aggregate) || !isSecondPhase;
        Grade grade =
                accumulators(
                        Keys.of(input, first.grouping()),
                        hasOwnInput ? calls : List.of(),
                        input,
                        !Plans.isInsertOnly(first.getInput()),
                        Size.ONE,
                        "The aggregate over " + input.name() + " keeps one entry");
        Decision decision = blocks.decisionOn(first);
        if (decision != null
                && (grade.state() != StateGrade.CONSTANT || decision.rewrite() != null)) {
            // The joins below it already give the reason.
            grade =
                    decision.block().joins().isEmpty()
                                    && (decision.rewrite() != null
                                            || decision.verdict() == Verdict.UNBOUNDED)
                            ? blocks.explain(grade, decision)
                            : grade.withVerdict(decision.verdict())
                                    .withFixes(blocks.fixesFor(decision));
        }
        return grade.under(Ttl.of(aggregate), "a group that has expired starts again from nothing");
    }

    private Grade accumulators(
            Keys keys, List<Call> calls, RowFacts input, boolean retracts, Size rows, String what) {
        Size each = rows;
        for (Call call : calls) {
            // Arguments past the input's fields are constants.
            Keys arguments =
                    Keys.of(
                            input,
                            call.arguments().stream()
                                    .filter(a -> a < input.fields().size())
                                    .mapToInt(a -> a)
                                    .toArray());
            String written =
                    call.name()
                            + "("
                            + (call.distinct() ? "DISTINCT " : "")
                            + arguments.names()
                            + ")";
            if (isUsers(call.function())) {
                return Grade.of(
                        StateGrade.UNKNOWN,
                        "Weir cannot see what the accumulator of " + written + " holds.");
            }
            boolean keepsValues = call.keepsValues(retracts);
            boolean keepsRows = call.keepsRows(retracts);
            if (keepsRows || (keepsValues && !arguments.size().isAtMost(maxEntries))) {
                return Grade.of(
                        StateGrade.GROWS,
                        written
                                + " keeps every "
                                + (keepsRows ? "" : "different ")
                                + "value"
                                + (retracts && !call.distinct() ? " of its updating input" : "")
                                + (keys.isEmpty() ? "." : " for each " + keys.names() + "."));
            }
            each = keepsValues ? each.plus(arguments.size()) : each;
        }
        return Grade.perKey(
                keys,
                each,
                maxEntries,
                each.equals(rows) ? what : what + " and its different values");
    }

    private static boolean isUsers(SqlOperator function) {
        return function instanceof AggSqlFunction
                || (function instanceof BridgingSqlAggFunction bridge
                        && !(bridge.getDefinition() instanceof BuiltInFunctionDefinition));
    }

    private Grade window(RelNode aggregate) {
        return Grade.of(
                StateGrade.TIME,
                "The window aggregate over "
                        + lineage.of(aggregate).name()
                        + " frees a group when its window closes.");
    }

    private Grade groupWindow(StreamPhysicalGroupWindowAggregateBase aggregate) {
        LogicalWindow window = aggregate.window();
        boolean countsRows =
                (window instanceof TumblingGroupWindow tumbling
                                && AggregateUtil.hasRowIntervalType(tumbling.size()))
                        || (window instanceof SlidingGroupWindow sliding
                                && AggregateUtil.hasRowIntervalType(sliding.size()));
        if (countsRows) {
            Keys keys = Keys.of(lineage.of(aggregate.getInput()), aggregate.grouping());
            return Grade.of(
                    StateGrade.PER_KEY,
                    "A window of rows stays open until it is full"
                            + (keys.isEmpty() ? "." : ", for each " + keys.names() + "."));
        }
        return window(aggregate)
                .droppingLateRowsIf(AggregateUtil.isRowtimeAttribute(window.timeAttribute()));
    }

    private Grade over(StreamPhysicalOverAggregateBase over, Window.Group group) {
        RowFacts input = lineage.of(over.getInput());
        Keys keys = Keys.of(input, group.keys.toArray());
        String subject = "The OVER window on " + input.name();
        var order =
                group.orderKeys.getFieldCollations().stream()
                        .map(
                                key ->
                                        over.getInput()
                                                .getRowType()
                                                .getFieldList()
                                                .get(key.getFieldIndex())
                                                .getType())
                        .findFirst();
        if (order.filter(FlinkTypeFactory::isTimeIndicatorType).isEmpty()) {
            return Grade.of(
                            StateGrade.GROWS,
                            subject + " is not ordered by a time attribute, so it keeps every row.")
                    .under(Ttl.of(over), "rows that have expired leave the frame");
        }
        boolean usesEventTime = FlinkTypeFactory.isRowtimeIndicatorType(order.orElseThrow());
        if (!group.lowerBound.isUnbounded() && !group.isRows) {
            return Grade.of(StateGrade.TIME, subject + " frees a row when it leaves the frame.")
                    .droppingLateRowsIf(usesEventTime);
        }
        List<Call> calls =
                group.aggCalls.stream()
                        .map(
                                call ->
                                        new Call(
                                                call.getOperator(),
                                                call.distinct,
                                                RelOptUtil.InputFinder.bits(call).asList()))
                        .toList();
        Size lagged = laggedRows(over, group);
        Grade grade =
                group.lowerBound.isUnbounded()
                        ? accumulators(
                                keys,
                                calls,
                                input,
                                false,
                                lagged,
                                subject
                                        + (lagged.equals(Size.ONE)
                                                ? " keeps one entry"
                                                : " keeps " + lagged + " values"))
                        : Grade.perKey(
                                keys,
                                frameRows(over, group),
                                maxEntries,
                                subject + " keeps the last " + frameRows(over, group) + " rows");
        if (usesEventTime && grade.state() == StateGrade.CONSTANT) {
            grade =
                    Grade.of(StateGrade.TIME, grade.reason())
                            .because("Rows also wait there for the watermark.");
        }
        return grade.withVerdict(Verdict.NOT_PROVEN)
                .droppingLateRowsIf(usesEventTime)
                .under(Ttl.of(over), "a partition that has expired starts again from nothing");
    }

    private static Size frameRows(StreamPhysicalOverAggregateBase over, Window.Group group) {
        RexNode offset = group.lowerBound.getOffset();
        return offset == null ? Size.ONE : constant(over, offset).plus(Size.ONE);
    }

    /** LAG keeps as many values as it looks back. */
    private static Size laggedRows(StreamPhysicalOverAggregateBase over, Window.Group group) {
        return group.aggCalls.stream()
                .filter(call -> call.isA(SqlKind.LAG))
                .map(
                        call ->
                                call.getOperands().size() > 1
                                        ? constant(over, call.getOperands().get(1))
                                        : Size.ONE)
                .reduce(Size.ONE, Size::plus);
    }

    /** A window refers to its constants as if they were fields after its input's. */
    private static Size constant(StreamPhysicalOverAggregateBase over, RexNode reference) {
        Window window = over.logicWindow();
        int fields =
                window.getRowType().getFieldCount()
                        - window.groups.stream().mapToInt(g -> g.aggCalls.size()).sum();
        RexNode value =
                reference instanceof RexInputRef field && field.getIndex() >= fields
                        ? window.constants.get(field.getIndex() - fields)
                        : reference;
        return value instanceof RexLiteral
                ? Size.of(Math.abs((long) RexLiteral.intValue(value)))
                : Size.INFINITE;
    }
}
