package dev.weir.core.analysis;

import dev.weir.core.query.Query;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A condition for bounded memory that a query does not meet.
 *
 * @param columns the columns to blame
 * @param proven false if a sufficient rule failed, which leaves the question open
 */
public record Violation(Condition condition, List<Integer> columns, boolean proven) {

    /** The conditions of Theorems 4.2 and 5.2 of Arasu et al., and the limit of the analysis. */
    public enum Condition {
        /** C1. The selected columns. */
        SELECTED,
        /** C2. The two sides. */
        EQUALITY,
        /** C3 of Theorem 4.2. The smaller side, then the larger. */
        INEQUALITY,
        /** C3 of Theorem 5.2. The columns of the clashing inequalities. */
        SEVERAL_EXTREMES,
        /** A MIN or MAX that needs another extreme than the join does. Its column. */
        AGGREGATED,
        /** No columns. */
        TOO_LARGE,
        /** The analysis was given up. */
        OVER_BUDGET
    }

    public Violation {
        columns = columns.stream().distinct().toList();
    }

    /** One sentence in the user's names. */
    public String describe(Query query) {
        List<String> names = columns.stream().map(c -> query.column(c).name()).toList();
        return switch (condition) {
            case SELECTED ->
                    "The result needs "
                            + String.join(", ", names)
                            + ", whose values nothing bounds (condition C1).";
            case EQUALITY ->
                    String.join(" = ", names)
                            + " joins on values that nothing bounds (condition C2).";
            case INEQUALITY ->
                    String.join(" and ", names)
                            + " are compared by an inequality while duplicates count, and neither"
                            + " is bounded (condition C3 of Theorem 4.2).";
            case SEVERAL_EXTREMES ->
                    names.stream().collect(Collectors.joining(", ", "The inequalities on ", ""))
                            + " pull one stream in two directions, so no extreme row can stand for"
                            + " the others (condition C3 of Theorem 5.2).";
            case AGGREGATED ->
                    "The MIN or MAX of "
                            + names.get(0)
                            + " needs another extreme row than the join's inequalities do.";
            case OVER_BUDGET ->
                    "The conditions take more steps than the budget of the analysis allows a"
                            + " statement.";
            case TOO_LARGE ->
                    "The join is beyond the limit of the analysis, which is "
                            + Analysis.MAX_STREAMS
                            + " streams and "
                            + Analysis.MAX_COMPARISONS
                            + " comparisons between columns.";
        };
    }
}
