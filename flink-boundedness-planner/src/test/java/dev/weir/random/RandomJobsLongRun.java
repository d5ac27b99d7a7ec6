package dev.weir.random;

import org.junit.jupiter.api.Test;

/** {@code -Dweir.first-seed} and {@code -Dweir.seeds} run a part, or one query alone. */
class RandomJobsLongRun {
    @Test
    void equalsDuckDb() throws Exception {
        RandomJobsITCase.verify(RandomRun.of(20_000));
    }
}
