package dev.weir.core.query;

import java.io.Serializable;
import java.util.List;

/**
 * What a query returns. A result row holds the columns, then the measures.
 *
 * @param columns the selected columns, or the grouping columns of an aggregate
 */
public record Selection(Kind kind, List<Integer> columns, List<Measure> measures)
        implements Serializable {

    /** What becomes of result rows that agree on the columns. */
    public enum Kind {
        /** Each is returned. */
        BAG,
        /** One is returned. */
        DISTINCT,
        /** Partial aggregates are returned, which add up to the group's. */
        AGGREGATE
    }

    public Selection {
        columns = List.copyOf(columns);
        measures = List.copyOf(measures);
    }

    public static Selection bag(List<Integer> columns) {
        return new Selection(Kind.BAG, columns, List.of());
    }

    public static Selection distinct(List<Integer> columns) {
        return new Selection(Kind.DISTINCT, columns, List.of());
    }

    public int width() {
        return columns.size() + measures.size();
    }

    /** Whether a repeated input row leaves the result as it is. */
    public boolean ignoresDuplicates() {
        return kind != Kind.BAG && measures.stream().allMatch(Measure::isExtreme);
    }
}
