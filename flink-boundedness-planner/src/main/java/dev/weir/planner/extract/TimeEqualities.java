package dev.weir.planner.extract;

import java.util.Optional;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;

/** The same as {@link IntervalBands}. */
public final class TimeEqualities {
    private TimeEqualities() {}

    public static Optional<String> mistakenTime(StreamPhysicalIntervalJoin join, Lineage lineage) {
        return IntervalBands.mistakenTime(join, lineage);
    }

    public static String describe(String mistakenTime) {
        return IntervalBands.describe(mistakenTime);
    }
}
