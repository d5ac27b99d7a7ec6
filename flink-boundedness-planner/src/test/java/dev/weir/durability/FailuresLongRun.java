package dev.weir.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.durability.Faults.Point;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailuresLongRun {
    private static final int RUNS = 40;
    private static final int FAILURES_IN_A_RUN = 5;

    @Test
    void twoHundredFailuresLoseAndRepeatNothing(@TempDir Path folder) throws Exception {
        List<Scenario> scenarios = Scenario.all();
        Map<Point, Integer> thrown = new EnumMap<>(Point.class);
        for (int seed = 0; seed < RUNS; seed++) {
            // Four seeds in a row cover both backends with both kinds of checkpoint.
            Scenario scenario = scenarios.get(seed / 4 % scenarios.size());
            System.out.printf("Seed %d: %s%n", seed, scenario);
            FailureRun.verify(scenario, seed, FAILURES_IN_A_RUN, folder)
                    .forEach(point -> thrown.merge(point, 1, Integer::sum));
        }
        System.out.println("Failures: " + thrown);
        assertThat(thrown).containsOnlyKeys(Point.values());
    }
}
