package dev.weir.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.durability.Faults.Point;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Runs a scenario through a series of failures, and checks its answer. */
final class FailureRun {
    private FailureRun() {}

    /** The seed also picks the backend and the kind of checkpoint. Returns where tasks failed. */
    static List<Point> verify(Scenario scenario, int seed, int failures, Path folder)
            throws Exception {
        List<Point> points = new ArrayList<>(List.of(Point.values()));
        points.remove(Point.JOIN_FLUSH);
        if (scenario.query().contains("TRIPWIRE")) {
            // No other query can fail within a flush, so half of this one's failures do.
            points.addAll(Collections.nCopies(points.size(), Point.JOIN_FLUSH));
        }
        Faults faults = Faults.seeded(seed, failures, points);
        try (FeedJob job = new FeedJob(scenario, faults)) {
            job.on(seed % 2 == 0 ? "hashmap" : "rocksdb", 2)
                    .set("execution.checkpointing.interval", "50 ms")
                    .set("execution.checkpointing.tolerable-failed-checkpoints", "1000")
                    .set("weir.flush-interval", seed % 3 == 0 ? "1 h" : "20 ms")
                    .set("restart-strategy.type", "fixed-delay")
                    // Leaves room for the planned failures, and for no other.
                    .set("restart-strategy.fixed-delay.attempts", Integer.toString(failures))
                    .set("restart-strategy.fixed-delay.delay", "0 ms");
            if (seed / 2 % 2 == 0) {
                job.checkpointingUnalignedTo(folder, "50 ms");
            }
            scenario.verify(job.start().finish());
            assertThat(job.runsWeir()).isTrue();
        }
        assertThat(faults.thrown()).hasSize(failures);
        return faults.thrown();
    }
}
