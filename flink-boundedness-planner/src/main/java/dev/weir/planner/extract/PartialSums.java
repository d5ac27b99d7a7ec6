package dev.weir.planner.extract;

import dev.weir.core.query.Measure;
import dev.weir.runtime.table.FieldCodec;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Turns monomials into a partial sum over the join's result. Each stream sums its own factors, the
 * join multiplies those sums, and whatever no single stream can compute is applied above.
 */
final class PartialSums {
    private final Terms terms;
    private final Outputs outputs;
    private final RexBuilder rex;
    private final Measure.Kind kind;
    private final int scale;

    /** Sums as BIGINT, DOUBLE or the widest DECIMAL, whichever holds the given type. */
    PartialSums(Terms terms, Outputs outputs, RexBuilder rex, LogicalType summed) {
        this.terms = terms;
        this.outputs = outputs;
        this.rex = rex;
        this.kind =
                Types.isFloating(summed)
                        ? Measure.Kind.FLOATING_SUM
                        : Types.bits(summed) > 0
                                ? Measure.Kind.WRAPPING_SUM
                                : Measure.Kind.EXACT_SUM;
        this.scale = FieldCodec.scaleOf(summed);
    }

    /** The total, which is NULL if no row counts. */
    RexNode of(List<Monomial> monomials) {
        RelDataType type = typeOf(scale);
        List<RexNode> parts = monomials.stream().map(monomial -> cast(type, of(monomial))).toList();
        if (parts.size() <= 1) {
            return parts.isEmpty() ? rex.makeNullLiteral(type) : parts.get(0);
        }
        RexNode zero = cast(type, rex.makeExactLiteral(BigDecimal.ZERO));
        RexNode total = zero;
        for (RexNode part : parts) {
            RexNode orZero =
                    rex.makeCall(
                            type, SqlStdOperatorTable.CASE, List.of(isNotNull(part), part, zero));
            total = rex.makeCall(type, SqlStdOperatorTable.PLUS, List.of(total, orZero));
        }
        return onlyIf(
                List.of(
                        RexUtil.composeDisjunction(
                                rex, parts.stream().map(this::isNotNull).toList())),
                total);
    }

    private RexNode of(Monomial monomial) {
        Map<Integer, List<RexNode>> conditions = new TreeMap<>();
        Map<Integer, RexNode> products = new TreeMap<>();
        List<RexNode> factorsAbove = new ArrayList<>();
        List<RexNode> conditionsAbove = new ArrayList<>();
        for (RexNode condition : monomial.conditions().stream().distinct().toList()) {
            if (outputs.canComputeBelow(condition)) {
                conditions
                        .computeIfAbsent(terms.streamOf(condition), s -> new ArrayList<>())
                        .add(condition);
            } else {
                conditionsAbove.add(outputs.above(condition));
            }
        }
        for (RexNode factor : monomial.factors()) {
            if (outputs.canComputeBelow(factor)) {
                products.merge(terms.streamOf(factor), widened(factor), this::multiply);
            } else {
                factorsAbove.add(widened(outputs.argument(factor)));
            }
        }
        if (kind == Measure.Kind.FLOATING_SUM && products.size() + factorsAbove.size() > 1) {
            products.values().forEach(this::separateSigns);
        }
        RexNode partial = widened(measureOf(products, conditions));
        for (RexNode factor : factorsAbove) {
            partial = multiply(partial, factor);
        }
        if (monomial.negative()) {
            partial = multiply(partial, widened(rex.makeExactLiteral(BigDecimal.ONE.negate())));
        }
        return onlyIf(conditionsAbove, partial);
    }

    private RexNode measureOf(
            Map<Integer, RexNode> products, Map<Integer, List<RexNode>> conditions) {
        boolean onlyCounts = products.isEmpty();
        RexNode one = rex.makeBigintLiteral(BigDecimal.ONE);
        conditions
                .keySet()
                .forEach(stream -> products.putIfAbsent(stream, onlyCounts ? one : widened(one)));
        List<Integer> factors = new ArrayList<>();
        int productScale = 0;
        for (Map.Entry<Integer, RexNode> product : products.entrySet()) {
            RexNode factor =
                    onlyIf(
                            conditions.getOrDefault(product.getKey(), List.of()),
                            product.getValue());
            factors.add(terms.columnOf(factor, Terms.Use.SUMMED));
            productScale += FieldCodec.scaleOf(Types.of(factor));
        }
        return onlyCounts
                ? outputs.measure(new Measure(Measure.Kind.WRAPPING_SUM, factors), one.getType())
                : outputs.measure(new Measure(kind, factors), typeOf(productScale));
    }

    /**
     * Infinity times 2 and times -1 add up to NaN, but infinity times their sum does not. So rows
     * are summed together only if their factors have the same sign.
     */
    private void separateSigns(RexNode factor) {
        RexNode zero = rex.makeApproxLiteral(BigDecimal.ZERO);
        outputs.split(rex.makeCall(SqlStdOperatorTable.GREATER_THAN, factor, zero));
        outputs.split(rex.makeCall(SqlStdOperatorTable.LESS_THAN, factor, zero));
    }

    private RexNode multiply(RexNode left, RexNode right) {
        int productScale = FieldCodec.scaleOf(Types.of(left)) + FieldCodec.scaleOf(Types.of(right));
        SqlOperator times = SqlStdOperatorTable.MULTIPLY;
        return rex.makeCall(typeOf(productScale), times, List.of(left, right));
    }

    private RexNode widened(RexNode factor) {
        return cast(typeOf(FieldCodec.scaleOf(Types.of(factor))), factor);
    }

    private RelDataType typeOf(int decimalScale) {
        RelDataTypeFactory types = rex.getTypeFactory();
        RelDataType type =
                switch (kind) {
                    case WRAPPING_SUM -> types.createSqlType(SqlTypeName.BIGINT);
                    case FLOATING_SUM -> types.createSqlType(SqlTypeName.DOUBLE);
                    default ->
                            types.createSqlType(
                                    SqlTypeName.DECIMAL, DecimalType.MAX_PRECISION, decimalScale);
                };
        return types.createTypeWithNullability(type, true);
    }

    private RexNode cast(RelDataType type, RexNode value) {
        return Expressions.cast(rex, type, value);
    }

    private RexNode isNotNull(RexNode value) {
        return rex.makeCall(SqlStdOperatorTable.IS_NOT_NULL, value);
    }

    private RexNode onlyIf(List<RexNode> conditions, RexNode value) {
        return Expressions.onlyIf(rex, conditions, value);
    }
}
