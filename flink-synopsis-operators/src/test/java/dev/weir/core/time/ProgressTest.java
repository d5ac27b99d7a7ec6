package dev.weir.core.time;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A row whose date is wrong, but behind the wall clock, as in a replay of history. */
class ProgressTest {
    private static final long DAY = 86_400_000;

    @Test
    void aRestartDoesNotTrustTheMoveThatAFreshRunDid() {
        assertThat(afterAWrongDate(Start.FRESH).trusted(0)).isEqualTo(DAY);
        assertThat(afterAWrongDate(Start.RESTARTED).trusted(0)).isEqualTo(1);
    }

    @Test
    void aRestartTrustsItsFirstWatermarkWhenRowsHaveKeptUp() {
        Progress progress = started(Start.RESTARTED);
        progress.sawWatermark(0, DAY);
        assertThat(progress.trusted(0)).isEqualTo(Long.MIN_VALUE);
        progress.sawRow(0, 2 * DAY);
        progress.sawWatermark(0, 2 * DAY);
        assertThat(progress.trusted(0)).isEqualTo(DAY);
    }

    @Test
    void aFirstWatermarkFarFromTheRowsIsNotSaved() {
        Progress progress = started(Start.FRESH);
        progress.sawRow(0, 5);
        progress.sawRow(0, DAY);
        progress.sawWatermark(0, DAY);
        assertThat(progress.times(0).passedIn(0)).isEqualTo(Long.MIN_VALUE);
    }

    @Test
    void aMoveOfADayIsSavedOnlyWhereNoLateRowFails() {
        assertThat(afterAWrongDate(Start.TOLERANT).times(0).passedIn(0)).isEqualTo(DAY);
        assertThat(afterAWrongDate(Start.FRESH).times(0).passedIn(0)).isEqualTo(1);
    }

    private static Progress afterAWrongDate(Start start) {
        Progress progress = started(start);
        progress.sawWatermark(0, 0);
        progress.sawWatermark(0, 1);
        progress.sawWatermark(0, DAY);
        progress.sawRow(0, 2);
        return progress;
    }

    private static Progress started(Start start) {
        Progress progress = new Progress(1, () -> 1_000 * DAY, () -> new Frontier(1, () -> 0));
        progress.resume(start);
        return progress;
    }
}
