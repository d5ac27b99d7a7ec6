package dev.weir.planner.extract;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.plan.Strong;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.logical.LogicalFilter;
import org.apache.calcite.rel.logical.LogicalJoin;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Turns EXISTS, NOT EXISTS and IN into joins where an outer column is under an OR. Flink joins such
 * a subquery back by equality on that column, and so mistakes the rows in which it is NULL.
 */
public final class CorrelatedDisjunctions {
    public static final String FAULT =
            "a subquery with an outer column under OR misses the rows in which that column is NULL";

    private CorrelatedDisjunctions() {}

    /** Returns the same node if it has no such subquery. */
    public static RelNode toJoins(RelNode node) {
        // Within a lateral join, a correlated column can belong to another row.
        List<RelNode> inputs = new ArrayList<>(node.getInputs());
        for (int i = 0; i < (node instanceof Correlate ? 1 : inputs.size()); i++) {
            inputs.set(i, toJoins(inputs.get(i)));
        }
        RelNode copy =
                inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
        if (!(copy instanceof LogicalFilter filter)) {
            return copy;
        }
        RelNode rows = filter.getInput();
        List<RexNode> conditions = RelOptUtil.conjunctions(filter.getCondition());
        List<RexNode> rest = new ArrayList<>();
        for (RexNode condition : conditions) {
            RelNode join = joinFor(rows, condition);
            if (join == null) {
                rest.add(condition);
            } else {
                rows = join;
            }
        }
        return rest.size() == conditions.size()
                ? filter
                : filter.copy(
                        filter.getTraitSet(),
                        rows,
                        RexUtil.composeConjunction(filter.getCluster().getRexBuilder(), rest));
    }

    private static @Nullable RelNode joinFor(RelNode outer, RexNode test) {
        boolean isNegated = test.isA(SqlKind.NOT);
        RexNode tested = isNegated ? Expressions.operandsOf(test).get(0) : test;
        // NOT IN is no anti join, as one NULL in the subquery makes it unknown.
        return tested instanceof RexSubQuery query
                        && (query.isA(SqlKind.EXISTS) || test.isA(SqlKind.IN))
                ? joinFor(outer, query, isNegated ? JoinRelType.ANTI : JoinRelType.SEMI)
                : null;
    }

    private static @Nullable RelNode joinFor(RelNode outer, RexSubQuery query, JoinRelType type) {

        LogicalProject project =
                query.rel instanceof LogicalProject p && !p.containsOver() ? p : null;
        if (!((project == null ? query.rel : project.getInput()) instanceof LogicalFilter where)
                || !RelOptUtil.getVariablesUsed(where.getInput()).isEmpty()) {
            return null;
        }
        RexBuilder rex = outer.getCluster().getRexBuilder();
        List<RexNode> conditions = new ArrayList<>(List.of(overBoth(outer, where.getCondition())));
        for (int i = 0; i < query.getOperands().size(); i++) {
            RexNode selected =
                    project == null ? rex.makeInputRef(where, i) : project.getProjects().get(i);
            conditions.add(
                    rex.makeCall(
                            SqlStdOperatorTable.EQUALS,
                            query.getOperands().get(i),
                            overBoth(outer, selected)));
        }
        RexNode condition = RexUtil.flatten(rex, RexUtil.composeConjunction(rex, conditions));
        return RexUtil.SubQueryFinder.find(condition) == null
                        && !RexUtil.containsCorrelation(condition)
                        && passesNullUnderOr(outer, condition)
                ? LogicalJoin.create(outer, where.getInput(), List.of(), condition, Set.of(), type)
                : null;
    }

    private static boolean passesNullUnderOr(RelNode outer, RexNode condition) {
        List<RexNode> conjuncts = RelOptUtil.conjunctions(condition);
        return conjuncts.stream()
                .filter(
                        conjunct ->
                                Expressions.findCall(conjunct, call -> call.isA(SqlKind.OR))
                                        != null)
                .flatMap(conjunct -> RelOptUtil.InputFinder.bits(conjunct).asList().stream())
                .filter(
                        field ->
                                field < outer.getRowType().getFieldCount()
                                        && outer.getRowType()
                                                .getFieldList()
                                                .get(field)
                                                .getType()
                                                .isNullable())
                .anyMatch(
                        field ->
                                conjuncts.stream()
                                        .noneMatch(
                                                conjunct ->
                                                        Strong.isNotTrue(
                                                                conjunct,
                                                                ImmutableBitSet.of(field))));
    }

    /** An expression of the subquery, over the outer row followed by the subquery's. */
    private static RexNode overBoth(RelNode outer, RexNode expression) {
        int width = outer.getRowType().getFieldCount();
        return expression.accept(
                new RexShuttle() {
                    @Override
                    public RexNode visitInputRef(RexInputRef field) {
                        return new RexInputRef(field.getIndex() + width, field.getType());
                    }

                    @Override
                    public RexNode visitFieldAccess(RexFieldAccess access) {
                        return access.getReferenceExpr() instanceof RexCorrelVariable row
                                        && RelOptUtil.areRowTypesEqual(
                                                row.getType(), outer.getRowType(), false)
                                ? RexInputRef.of(access.getField().getIndex(), outer.getRowType())
                                : super.visitFieldAccess(access);
                    }
                });
    }
}
