package dev.weir.random;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The first few jobs of {@link RandomJobsLongRun}. */
class RandomJobsITCase {
    private static final int QUICK_SEEDS = 84;

    @Test
    void equalsDuckDb() throws Exception {
        verify(RandomRun.of(QUICK_SEEDS));
    }

    static void verify(RandomRun run) {
        assertThat(run.wrongSeeds()).as("wrong seeds, whose cases are printed above").isEmpty();
        long queries = run.count("queries");
        // A few queries, as when one is run again, need not have every operator.
        if (queries >= QUICK_SEEDS) {
            for (String kind :
                    List.of(
                            "SynopsisJoin",
                            "SlidingJoin",
                            "SlidingAggregate",
                            "ClosingAggregate",
                            "with evicted rows",
                            "with closed groups")) {
                assertThat(run.count(kind)).as(kind).isGreaterThan(queries / 15);
            }
            assertThat(run.count("with rows")).isGreaterThan(queries * 9 / 10);
            assertThat(run.count("with dropped rows")).isPositive();
        }
    }
}
