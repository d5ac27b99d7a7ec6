package dev.weir.planner.grade;

import dev.weir.planner.decide.Decider;
import dev.weir.planner.decide.FrameDecider;
import dev.weir.planner.extract.OverWindow;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregateBase;

/** Says what Weir would do for an aggregate that Flink runs, or why it does nothing. */
final class AggregateAdvice {
    private final Decider decider;

    AggregateAdvice(Decider decider) {
        this.decider = decider;
    }

    Grade add(Grade grade, RelNode node) {
        return node instanceof StreamPhysicalOverAggregateBase over
                ? onWindow(grade, new OverWindow(over))
                : grade;
    }

    private Grade onWindow(Grade grade, OverWindow window) {
        String obstacle = new FrameDecider(decider).obstacleTo(window);
        if (obstacle != null) {
            return grade.because(obstacle);
        }
        return grade.because(
                        (window.isBeyondFlink()
                                        ? "Flink cannot run this frame."
                                        : "Flink scans the whole frame for each row.")
                                + " With weir.mode = rewrite, a SlidingAggregate runs it at"
                                + " constant cost for each row.")
                .withFixes(window.isBeyondFlink() ? List.of(KnownFault.REWRITE_MODE) : List.of());
    }
}
