package dev.weir.core.query;

import java.io.Serializable;
import java.util.List;

/**
 * An aggregate that can be computed from partial aggregates of the streams. NULLs are skipped.
 *
 * @param factors for a sum, the columns whose product is summed, at most one per stream; with none
 *     it counts rows. For an extreme, its one column.
 */
public record Measure(Kind kind, List<Integer> factors) implements Serializable {

    /** How values combine. */
    public enum Kind {
        /** A sum modulo 2^64. Narrowing it gives the wrapped sum of any smaller integer type. */
        WRAPPING_SUM,
        EXACT_SUM,
        /** A sum of doubles, held as an {@link dev.weir.core.value.ExactNumber}. */
        FLOATING_SUM,
        MIN,
        MAX
    }

    public Measure {
        factors = List.copyOf(factors);
    }

    public boolean isExtreme() {
        return kind == Kind.MIN || kind == Kind.MAX;
    }
}
