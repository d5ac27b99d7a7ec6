package dev.weir.planner.decide;

import dev.weir.core.query.Size;
import dev.weir.report.Guarantee;
import dev.weir.report.StateGrade;

/**
 * The choice to run a join on stored rows.
 *
 * @param outranksPerKey whether it is preferred to synopses per key
 */
public record SlidingDecision(
        SlidingLayout layout,
        StateGrade state,
        Size entries,
        Guarantee guarantee,
        String reason,
        boolean outranksPerKey) {

    public boolean isApproximate() {
        return guarantee.compareTo(Guarantee.WINDOWED) >= 0;
    }
}
