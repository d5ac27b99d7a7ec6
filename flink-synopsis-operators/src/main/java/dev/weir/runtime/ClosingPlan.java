package dev.weir.runtime;

import dev.weir.core.closing.ClosingRule;
import dev.weir.core.sliding.SlidingSpec;
import java.io.Serializable;
import org.apache.flink.table.data.RowData;

/**
 * How the groups of one of Flink's keyed functions close.
 *
 * @param input the name of its tables
 * @param format the keys and what is computed, as text. State is restored only under the same.
 */
public record ClosingPlan(
        ClosingRule rule,
        GroupKeys keys,
        Printer printer,
        SlidingSpec.Lateness lateness,
        boolean dropsViolations,
        String input,
        String format)
        implements Serializable {
    /** Spells the group of a row in an error. */
    public interface Printer extends Serializable {
        String describe(RowData row);
    }
}
