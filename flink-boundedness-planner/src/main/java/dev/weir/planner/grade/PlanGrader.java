package dev.weir.planner.grade;

import dev.weir.core.Verdict;
import dev.weir.planner.decide.BlockFixes;
import dev.weir.planner.decide.ColumnNames;
import dev.weir.planner.decide.Decider;
import dev.weir.planner.extract.Plans;
import dev.weir.planner.nodes.GradedNodes;
import dev.weir.planner.nodes.OwnGrade;
import dev.weir.planner.nodes.StreamPhysicalSlidingJoin;
import dev.weir.planner.nodes.StreamPhysicalSynopsisJoin;
import dev.weir.report.Guarantee;
import dev.weir.report.OperatorReport;
import dev.weir.report.PlanNode;
import dev.weir.report.QueryReport;
import dev.weir.report.StateGrade;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.TableScan;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.utils.RankUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Grades a plan whose changelog modes are known. */
public final class PlanGrader {
    private static final Logger LOG = LoggerFactory.getLogger(PlanGrader.class);

    /** Nodes that store nothing unless a grader says otherwise. Any other node is unknown. */
    private static final Set<String> STATELESS =
            Set.of(
                    "AsyncCalc",
                    "AsyncCorrelate",
                    "Calc",
                    "Correlate",
                    "DataStreamScan",
                    "DropUpdateBefore",
                    "Exchange",
                    "Expand",
                    "LegacySink",
                    "LegacyTableSourceScan",
                    "LocalGroupAggregate",
                    "LocalWindowAggregate",
                    "MLPredictTableFunction",
                    "MiniBatchAssigner",
                    "PythonCalc",
                    "PythonCorrelate",
                    "Sink",
                    "TableSourceScan",
                    "Union",
                    "Values",
                    "VectorSearchTableFunction",
                    "WatermarkAssigner",
                    "WindowTableFunction");

    private static final Set<String> PASSING_ON =
            Set.of("Calc", "Exchange", "GlobalGroupAggregate", "Sink", "Union");

    private static final String SHED_INPUT =
            "Its input has lost rows, so its values are not SQL's.";

    private final Decider decider;
    private final Blocks blocks;
    private final JoinGrades joins;
    private final AggregateGrades aggregates;
    private final RowGrades rows;
    private final SlidingAdvice advice;
    private final Map<RelNode, Integer> positions = new HashMap<>();
    private final List<PlanNode> plan = new ArrayList<>();

    /** Works out fixes only if it is told how to spell columns, as they take more analysis. */
    public PlanGrader(
            Decider decider,
            List<RelNode> roots,
            Collection<KnownFault> faults,
            @Nullable ColumnNames names) {
        long maxEntries = decider.settings().maxEntries();
        this.decider = decider;
        blocks = new Blocks(decider, names == null ? null : new BlockFixes(decider, names));
        joins =
                new JoinGrades(
                        decider.lineage(), blocks, names == null ? new ColumnNames(null) : names);
        aggregates = new AggregateGrades(decider.lineage(), blocks, maxEntries);
        rows = new RowGrades(decider.lineage(), maxEntries);
        advice = new SlidingAdvice(decider, roots, names != null);
        roots.forEach(root -> visit(root, false));
        faults.forEach(this::noteOnLastSite);
    }

    private void noteOnLastSite(KnownFault fault) {
        for (int position = plan.size() - 1; position >= 0; position--) {
            PlanNode node = plan.get(position);
            OperatorReport grade = node.grade();
            if (grade != null && fault.site().includes(node.name())) {
                plan.set(
                        position,
                        new PlanNode(
                                node.name(), node.table(), node.inputs(), fault.notedOn(grade)));
                return;
            }
        }
    }

    public QueryReport report() {
        return new QueryReport(plan);
    }

    /** The same plan, whose joins show their grades in EXPLAIN. */
    public RelNode annotate(RelNode node) {
        RelNode copy = Plans.mapInputs(node, this::annotate);
        Integer position = positions.get(node);
        OperatorReport grade = position == null ? null : plan.get(position).grade();
        return grade == null ? copy : GradedNodes.annotate(copy, grade);
    }

    private int visit(RelNode node, boolean isReducedAbove) {
        RelNode shared = Plans.sharedBlockOf(node);
        if (shared != null) {
            return visit(shared, isReducedAbove);
        }
        Integer known = positions.get(node);
        if (known != null) {
            return known;
        }
        try {
            blocks.visit(node, isReducedAbove);
        } catch (RuntimeException | AssertionError e) {
            LOG.warn("Weir failed to analyse the block that ends at {}.", nameOf(node), e);
        }
        List<Integer> inputs =
                node.getInputs().stream()
                        .map(input -> visit(input, isReducedAbove || reduces(node)))
                        .toList();
        plan.add(new PlanNode(nameOf(node), tableOf(node), inputs, gradeOf(node, isReducedAbove)));
        positions.put(node, plan.size() - 1);
        return plan.size() - 1;
    }

    /**
     * Whether the node can need less than its input gives. The upper half of an aggregate does not.
     */
    private static boolean reduces(RelNode node) {
        if (PASSING_ON.contains(nameOf(node))) {
            return false;
        }
        RelNode below =
                node instanceof StreamPhysicalGroupAggregateBase
                        ? Plans.throughTransport(node.getInput(0))
                        : node;
        return !(below instanceof Calc
                && below.getInput(0) instanceof StreamPhysicalSynopsisJoin join
                && join.decision().block().aggregate() != null);
    }

    private @Nullable OperatorReport gradeOf(RelNode node, boolean isReducedAbove) {
        String name = nameOf(node);
        try {
            if (node instanceof StreamPhysicalSynopsisJoin join) {
                return join.grade(
                        (isReducedAbove ? join.decision().asPartOfMore() : join.decision())
                                .verdict(),
                        blocks.fixesFor(join.decision()));
            }
            StreamPhysicalJoin original =
                    node instanceof StreamPhysicalSlidingJoin join
                            ? join.unboundedOriginal()
                            : null;
            if (original != null) {
                blocks.visit(original, isReducedAbove);
                Grade own = joins.withAdviceOn(original, Grade.of(((OwnGrade) node).grade()));
                return advice.add(own, original).toReport(name);
            }
            if (node instanceof OwnGrade own) {
                OperatorReport grade =
                        isReducedAbove ? withoutRefutation(own.grade()) : own.grade();
                return !(node instanceof Join) && readsShedRows(node)
                        ? Grade.of(grade).lossy(SHED_INPUT).toReport(name)
                        : grade;
            }
            Grade grade = stockGrade(node);

            if (grade == null && !STATELESS.contains(name)) {
                grade =
                        Grade.of(
                                StateGrade.UNKNOWN, "Weir does not know what " + name + " stores.");
            }
            return grade == null
                    ? null
                    : grade.toReport(node instanceof Sink ? "SinkMaterializer" : name);
        } catch (RuntimeException | AssertionError e) {
            LOG.warn("Weir failed to grade {}.", name, e);
            return Grade.of(StateGrade.UNKNOWN, "Weir failed to grade " + name + ": " + e)
                    .toReport(name);
        }
    }

    private @Nullable Grade stockGrade(RelNode node) {
        Grade grade = joins.of(node);
        if (grade != null) {
            return node instanceof StreamPhysicalJoin || node instanceof StreamPhysicalIntervalJoin
                    ? advice.add(grade, (Join) node)
                    : grade;
        }
        grade = aggregates.of(node);
        if (grade != null && readsShedRows(node)) {
            grade = grade.lossy(SHED_INPUT);
        }
        grade = grade != null ? grade : rows.of(node);
        return grade == null ? null : new AggregateAdvice(decider).add(grade, node);
    }

    private static OperatorReport withoutRefutation(OperatorReport grade) {
        Verdict verdict =
                grade.verdict() == Verdict.UNBOUNDED ? Verdict.NOT_PROVEN : grade.verdict();
        return new OperatorReport(
                grade.operator(),
                verdict,
                grade.state(),
                grade.maxEntries(),
                grade.guarantee(),
                grade.reason(),
                grade.fixes());
    }

    private static boolean readsShedRows(RelNode node) {
        return Plans.nodesOf(node)
                .anyMatch(
                        below ->
                                below instanceof StreamPhysicalSlidingJoin join
                                        && join.grade().guarantee() == Guarantee.LOSSY);
    }

    private static String nameOf(RelNode node) {
        return node instanceof StreamPhysicalRank rank
                        && !(node instanceof OwnGrade)
                        && RankUtil.canConvertToDeduplicate(rank)
                ? "Deduplicate"
                : node.getRelTypeName().replace("StreamPhysical", "");
    }

    private @Nullable String tableOf(RelNode node) {
        if (node instanceof Sink sink) {
            return sink.contextResolvedTable().isAnonymous()
                    ? null
                    : sink.contextResolvedTable().getIdentifier().getObjectName();
        }
        return node instanceof TableScan ? decider.lineage().of(node).name() : null;
    }
}
