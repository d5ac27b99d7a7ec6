package dev.weir.planner.standing;

import dev.weir.core.query.Domain;
import dev.weir.core.query.Predicate;
import dev.weir.core.query.Predicate.And;
import dev.weir.core.query.Predicate.Or;
import dev.weir.core.standing.CellType.Kind;
import dev.weir.core.standing.Refusal;
import dev.weir.core.standing.Term;
import dev.weir.core.value.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.fun.SqlBetweenOperator;

/**
 * Reads WHERE and ON. NOT is pushed down to the comparisons, which fail on NULL either way, so two
 * truth values do for SQL's three.
 */
final class Conditions {
    private final Scalars scalars;
    private final Comparisons comparisons;

    Conditions(Scalars scalars) {
        this.scalars = scalars;
        this.comparisons = new Comparisons(scalars);
    }

    List<Term> terms() {
        return comparisons.terms();
    }

    Predicate read(SqlNode node) {
        return read(node, true, 0);
    }

    /** The predicate under which the node has the truth value. */
    private Predicate read(SqlNode node, boolean truth, int depth) {
        if (depth > Syntax.MAX_NESTING) {
            throw Syntax.tooDeep();
        }
        if (!(node instanceof SqlCall call)) {
            Typed wanted = Typed.of(Value.of(truth ? 1 : 0), Kind.BOOLEAN.type());
            return comparisons.compare(scalars.read(node), SqlKind.EQUALS, wanted, node);
        }
        return switch (call.getKind()) {
            case AND, OR ->
                    combine(
                            (call.getKind() == SqlKind.AND) == truth,
                            chainOf(call).stream().map(part -> read(part, truth, depth + 1)));
            case NOT -> read(call.operand(0), !truth, depth + 1);
            case EQUALS,
                    NOT_EQUALS,
                    LESS_THAN,
                    LESS_THAN_OR_EQUAL,
                    GREATER_THAN,
                    GREATER_THAN_OR_EQUAL ->
                    compare(call, call.getKind(), call.operand(1), truth);
            case BETWEEN -> between(call, truth);
            case IN, NOT_IN -> in(call, (call.getKind() == SqlKind.IN) == truth);
            case IS_NULL, IS_NOT_NULL ->
                    comparisons.in(
                            scalars.read(call.operand(0)).term(),
                            (call.getKind() == SqlKind.IS_NULL) == truth
                                    ? Domain.ONLY_NULL
                                    : Domain.NOT_NULL);
            default -> {
                // This names the cause better, unless it is merely no truth value.
                scalars.read(call);
                throw new Refusal("%s is not a condition.", Syntax.quote(call));
            }
        };
    }

    /** The parser nests a chain of ANDs or ORs as deep as it is long. */
    private static Deque<SqlNode> chainOf(SqlCall call) {
        Deque<SqlNode> parts = new ArrayDeque<>();
        SqlNode rest = call;
        while (rest instanceof SqlCall link && link.getKind() == call.getKind()) {
            parts.addFirst(link.operand(1));
            rest = link.operand(0);
        }
        parts.addFirst(rest);
        return parts;
    }

    private Predicate compare(SqlCall call, SqlKind comparison, SqlNode other, boolean truth) {
        return comparisons.compare(
                scalars.read(call.operand(0)),
                truth ? comparison : comparison.negateNullSafe(),
                scalars.read(other),
                call);
    }

    private Predicate between(SqlCall call, boolean truth) {
        SqlBetweenOperator operator = (SqlBetweenOperator) call.getOperator();
        if (operator.flag == SqlBetweenOperator.Flag.SYMMETRIC) {
            throw Syntax.unsupported("BETWEEN SYMMETRIC");
        }
        boolean isWithin = truth != operator.isNegated();
        return combine(
                isWithin,
                Stream.of(
                        compare(call, SqlKind.GREATER_THAN_OR_EQUAL, call.operand(1), isWithin),
                        compare(call, SqlKind.LESS_THAN_OR_EQUAL, call.operand(2), isWithin)));
    }

    private Predicate in(SqlCall call, boolean isMember) {
        if (!(call.operand(1) instanceof SqlNodeList list)) {
            throw Syntax.unsupported("A subquery");
        }
        return combine(
                !isMember,
                list.stream().map(item -> compare(call, SqlKind.EQUALS, item, isMember)));
    }

    /** What is said of one term becomes one domain, so that a long list is searched as a tree. */
    private static Predicate combine(boolean isAnd, Stream<Predicate> parts) {
        Map<Integer, List<Domain>> byTerm = new TreeMap<>();
        List<Predicate> others = new ArrayList<>();
        for (Predicate part : parts.toList()) {
            if (part instanceof Predicate.In in) {
                byTerm.computeIfAbsent(in.column(), term -> new ArrayList<>()).add(in.domain());
            } else {
                others.add(part);
            }
        }
        List<Predicate> all = new ArrayList<>();
        byTerm.forEach(
                (term, domains) ->
                        all.add(
                                new Predicate.In(
                                        term, isAnd ? intersect(domains) : Domain.union(domains))));
        all.addAll(others);
        return all.size() == 1 ? all.get(0) : isAnd ? new And(all) : new Or(all);
    }

    /** By halves, as one by one would take quadratic time on NOT IN. */
    private static Domain intersect(List<Domain> domains) {
        int half = domains.size() / 2;
        return half == 0
                ? domains.get(0)
                : intersect(domains.subList(0, half))
                        .intersect(intersect(domains.subList(half, domains.size())));
    }
}
