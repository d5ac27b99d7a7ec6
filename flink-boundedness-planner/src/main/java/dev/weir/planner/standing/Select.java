package dev.weir.planner.standing;

import dev.weir.core.standing.Aggregate;
import dev.weir.core.standing.CellType.Kind;
import dev.weir.core.standing.Plan;
import dev.weir.core.standing.Refusal;
import dev.weir.core.standing.Term;
import dev.weir.core.standing.Term.Operator;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlNumericLiteral;
import org.apache.calcite.sql.SqlSelect;
import org.jspecify.annotations.Nullable;

/** Reads the SELECT list and GROUP BY. */
final class Select {
    private final Scalars scalars;
    private final SqlSelect select;
    private final List<Term> keys = new ArrayList<>();
    private final List<Aggregate> aggregates = new ArrayList<>();

    private Select(Scalars scalars, SqlSelect select) {
        this.scalars = scalars;
        this.select = select;
    }

    static Plan.Result read(SqlSelect select, Scalars scalars) {
        return new Select(scalars, select).read();
    }

    static Aggregate.@Nullable Function functionOf(SqlNode node) {
        for (Aggregate.Function function : Aggregate.Function.values()) {
            if (node instanceof SqlCall call
                    && function.name().equalsIgnoreCase(call.getOperator().getName())) {
                return function;
            }
        }
        return null;
    }

    private Plan.Result read() {
        List<SqlNode> items = select.getSelectList().stream().map(Select::withoutAlias).toList();
        SqlNodeList groupBy = select.getGroup();
        boolean isAggregate = groupBy != null || items.stream().anyMatch(Select::hasAggregate);
        if (isAggregate && select.isDistinct()) {
            throw Syntax.unsupported("SELECT DISTINCT with aggregates or GROUP BY");
        }
        if (groupBy != null) {
            groupBy.forEach(key -> keys.add(asKey(scalars.read(groupedBy(key, items)))));
        }
        Scalars ofGroup = new Scalars(scalars.from(), scalars.zone(), this::inGroup);
        List<Typed> outputs = new ArrayList<>();
        for (SqlNode item : items) {
            if (item instanceof SqlIdentifier name && name.isStar()) {
                for (Typed column : scalars.from().expand(name)) {
                    outputs.add(isAggregate ? requireKey(column, item) : addKey(column));
                }
            } else {
                outputs.add(isAggregate ? ofGroup.read(item) : addKey(scalars.read(item)));
            }
        }
        if (outputs.stream().anyMatch(output -> output.is(Kind.INTERVAL))) {
            throw Syntax.unsupported("An INTERVAL as a result");
        }
        return new Plan.Result(
                isAggregate || select.isDistinct(),
                keys,
                aggregates,
                outputs.stream().map(Typed::term).toList(),
                outputs.stream().map(Typed::type).toList());
    }

    private static boolean hasAggregate(@Nullable SqlNode node) {
        return node instanceof SqlCall call
                && (functionOf(call) != null
                        || call.getOperandList().stream().anyMatch(Select::hasAggregate));
    }

    private static SqlNode withoutAlias(SqlNode item) {
        return item.getKind() == SqlKind.AS ? ((SqlCall) item).operand(0) : item;
    }

    private static String aliasOf(SqlNode item) {
        return item.getKind() == SqlKind.AS ? ((SqlCall) item).operand(1).toString() : "";
    }

    /** A key can also be the position or the alias of a selected item. */
    private SqlNode groupedBy(SqlNode key, List<SqlNode> items) {
        if (key instanceof SqlNumericLiteral position) {
            return IntStream.range(0, items.size())
                    .filter(i -> String.valueOf(i + 1).equals(position.toValue()))
                    .mapToObj(items::get)
                    .findFirst()
                    .orElseThrow(
                            () ->
                                    new Refusal(
                                            "GROUP BY %s names no selected item.",
                                            Syntax.quote(key)));
        }
        if (key instanceof SqlIdentifier name && !scalars.from().hasColumn(name)) {
            List<String> aliases = select.getSelectList().stream().map(Select::aliasOf).toList();
            List<Integer> found = From.positionsOf(name.toString(), aliases);
            if (!found.isEmpty()) {
                return items.get(found.get(0));
            }
        }
        return key;
    }

    /** An aggregate or a key, as a cell of the group. Returns null for anything else. */
    private @Nullable Typed inGroup(SqlNode node) {
        Aggregate.Function function = functionOf(node);
        if (function != null) {
            Aggregate aggregate = aggregate(function, (SqlCall) node);
            aggregates.add(aggregate);
            return new Typed(
                    new Term.Cell(0, keys.size() + aggregates.size() - 1), aggregate.resultType());
        }
        if (hasAggregate(node)) {
            return null;
        }
        Typed value = scalars.read(node);
        return node instanceof SqlIdentifier || keys.contains(asKey(value))
                ? requireKey(value, node)
                : null;
    }

    private Typed requireKey(Typed value, SqlNode source) {
        if (!keys.contains(asKey(value))) {
            throw new Refusal(
                    "%s must be in GROUP BY or within an aggregate.", Syntax.quote(source));
        }
        return new Typed(new Term.Cell(0, keys.indexOf(asKey(value))), value.type());
    }

    private Typed addKey(Typed value) {
        keys.add(select.isDistinct() ? asKey(value) : value.term());
        return new Typed(new Term.Cell(0, keys.size() - 1), value.type());
    }

    /** Adding zero makes the two zeros of floating point one group. */
    private static Term asKey(Typed value) {
        return value.type().isFloating()
                ? new Term.Floating(Operator.PLUS, value.term(), Typed.of(0.0).term())
                : value.term();
    }

    private Aggregate aggregate(Aggregate.Function function, SqlCall call) {
        SqlLiteral quantifier = call.getFunctionQuantifier();
        if (quantifier != null && "DISTINCT".equals(quantifier.toValue())) {
            throw Syntax.unsupported(function + "(DISTINCT ...)");
        }
        if (call.operandCount() != 1) {
            throw new Refusal("%s takes one argument.", function);
        }
        boolean countsRows =
                function == Aggregate.Function.COUNT
                        && call.operand(0) instanceof SqlIdentifier name
                        && name.toString().equals("*");
        Typed argument =
                countsRows ? Typed.of(BigDecimal.ONE, Kind.NUMBER) : scalars.read(call.operand(0));
        if ((function == Aggregate.Function.SUM || function == Aggregate.Function.AVG)
                && !argument.type().isNumeric()) {
            throw new Refusal(
                    "%s needs a number, not a %s.", Syntax.quote(call), argument.type().kind());
        }
        return new Aggregate(function, argument.term(), argument.type());
    }
}
