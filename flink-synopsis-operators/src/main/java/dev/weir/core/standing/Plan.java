package dev.weir.core.standing;

import dev.weir.core.query.Predicate;
import dev.weir.core.query.Predicate.And;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.query.Predicate.In;
import dev.weir.core.query.Predicate.Or;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A standing query without its window.
 *
 * @param sides one for a selection, and two for a join
 * @param terms the columns that the condition speaks of
 */
public record Plan(List<Side> sides, List<Term> terms, Predicate condition, Result result) {

    /** Turns SQL into a plan, or throws a {@link Refusal}. */
    public interface Compiler extends Serializable {
        Plan compile(String sql);
    }

    /** A table of the FROM clause, and the cells of its rows that the query reads. */
    public record Side(int table, Set<Integer> cells) {}

    /**
     * What is returned.
     *
     * @param isGrouped whether rows that agree on the keys become one
     * @param outputs terms on a row of the keys, followed by the aggregates
     */
    public record Result(
            boolean isGrouped,
            List<Term> keys,
            List<Aggregate> aggregates,
            List<Term> outputs,
            List<CellType> types) {}

    boolean isJoin() {
        return sides.size() == 2;
    }

    /** What a row of one side must satisfy by itself. */
    And filterOf(int side) {
        return new And(
                conjuncts(condition).filter(each -> (sidesOf(each) & ~(1 << side)) == 0).toList());
    }

    /** The conjuncts that need both sides. */
    List<Predicate> joinConditions() {
        return conjuncts(condition).filter(each -> sidesOf(each) == 0b11).toList();
    }

    private static Stream<Predicate> conjuncts(Predicate predicate) {
        return predicate instanceof And and
                ? and.terms().stream().flatMap(Plan::conjuncts)
                : Stream.of(predicate);
    }

    private int sidesOf(Predicate predicate) {
        if (predicate instanceof In in) {
            return terms.get(in.column()).sides();
        }
        if (predicate instanceof Edge edge) {
            return terms.get(edge.from()).sides() | terms.get(edge.to()).sides();
        }
        int read = 0;
        for (Predicate part :
                predicate instanceof And and ? and.terms() : ((Or) predicate).terms()) {
            read |= sidesOf(part);
        }
        return read;
    }
}
