package dev.weir.report;

import java.util.Locale;

/** How the state of an operator grows. Constants are ordered from best to worst. */
public enum StateGrade {
    /** Nothing is stored. */
    NONE,
    /** One number limits the entries, on every input. */
    CONSTANT,
    /** Entries leave as time passes, so state follows the input rate. */
    TIME,
    /** State grows with the number of distinct keys, and not with the number of rows. */
    PER_KEY,
    /** State grows with the number of rows. */
    GROWS,
    /** Weir cannot tell. */
    UNKNOWN;

    /** The spelling in reports and plans, such as {@code per-key}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
