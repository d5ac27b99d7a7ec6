package dev.weir.core;

import java.util.Locale;

/** What the theorems say of a query. Constants are ordered from best to worst. */
public enum Verdict {
    /** One constant limits the memory that the query needs, on every input. */
    BOUNDED,
    /** The query is outside the theorems, and no sufficient rule applies. */
    NOT_PROVEN,
    /** On some input, every exact algorithm needs memory that grows without limit. */
    UNBOUNDED;

    /** The spelling in reports and plans, such as {@code not-proven}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
