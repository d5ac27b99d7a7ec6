package dev.weir.runtime.sliding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.core.admission.LateRows;
import dev.weir.core.admission.Lateness;
import dev.weir.core.shedding.SheddingPolicy;
import dev.weir.core.sliding.JoinKind;
import dev.weir.core.sliding.Limit;
import dev.weir.core.sliding.Promises;
import dev.weir.core.sliding.RangeIndex;
import dev.weir.core.sliding.Retention;
import dev.weir.core.sliding.Retention.Clock;
import dev.weir.core.sliding.SideSpec;
import dev.weir.core.sliding.SlidingSpec;
import dev.weir.core.time.Shift;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.tasks.mailbox.TaskMailbox;
import org.junit.jupiter.api.Test;

/** A join of rows that are at most 10 ms apart. Its wall clock moves only when a test says so. */
class EvictionRoundsTest {
    private static final long SPAN = 10;
    private static final int ROWS = 2 * EvictionRounds.ROWS + 500;

    private static SlidingHarness open(JoinKind kind) throws Exception {
        return SlidingHarness.open(specOf(kind, LateRows.FAIL, List.of()));
    }

    private static SlidingSpec specOf(JoinKind kind, LateRows late, List<Limit> declared) {
        var kept = new Retention(Clock.EVENT_TIME, List.of(new Shift(0, SPAN)), 0, 0, List.of());
        var band =
                new RangeIndex(
                        0,
                        List.of(new Shift(0, -SPAN)),
                        List.of(new Shift(0, SPAN)),
                        List.of(),
                        List.of());
        List<SideSpec> sides =
                Stream.of("l", "r")
                        .map(
                                name ->
                                        new SideSpec(
                                                name,
                                                List.of(name + ".ts", name + ".id"),
                                                List.of(new Shift(0, 0)),
                                                kept,
                                                band,
                                                Promises.NONE))
                        .toList();
        return new SlidingSpec(
                kind,
                sides,
                true,
                false,
                List.of(),
                declared,
                new Lateness(late, 0),
                false,
                0,
                SheddingPolicy.FREQUENCY);
    }

    /** The sides take turns, so a row meets the one of its key that came 7 ms before it. */
    private static void send(SlidingHarness join, int from, int to) throws Exception {
        for (int time = from; time < to; time++) {
            join.row(time % 2, time, time % 7).watermark(0, time).watermark(1, time);
        }
    }

    @Test
    void onlyTheEvictionWaits() throws Exception {
        try (SlidingHarness join = open(JoinKind.INNER)) {
            send(join, 0, ROWS);

            List<String> pairs = new ArrayList<>();
            for (int time = 7; time < ROWS; time++) {
                pairs.add(time % 2 == 0 ? time + "-" + (time - 7) : (time - 7) + "-" + time);
            }
            assertThat(join.extractOutputValues()).isEqualTo(pairs);
            assertThat(join.metric("entriesHeld")).isBetween(500L, 520L);
            assertThat(join.getOutput()).last().isEqualTo(new Watermark(ROWS - 1));
            assertThatThrownBy(() -> join.row(0, ROWS - 2, 1)).hasMessageContaining("late-rows");
        }
    }

    @Test
    void aBarrierOrTheWallClockEndsARound() throws Exception {
        try (SlidingHarness join = open(JoinKind.INNER)) {
            send(join, 0, ROWS);
            join.prepareSnapshotPreBarrier(1);
            assertThat(join.metric("entriesHeld")).isEqualTo(SPAN + 1);

            send(join, ROWS, ROWS + 100);
            assertThat(join.metric("entriesHeld")).isEqualTo(SPAN + 101);
            join.setProcessingTime(EvictionRounds.MILLIS + 1);
            assertThat(join.metric("entriesHeld")).isEqualTo(SPAN + 1);

            send(join, ROWS + 100, ROWS + 200);
            assertThat(join.metric("entriesHeld")).as("no longer busy").isEqualTo(SPAN + 1);
        }
    }

    @Test
    void anUnalignedBarrierDoesNotWaitForALeapOfTheWatermark() throws Exception {
        int rows = 4 * EvictionRounds.ROWS;
        SlidingSpec spec = specOf(JoinKind.INNER, LateRows.FAIL, List.of());
        try (SlidingHarness join = SlidingHarness.openUnaligned(spec)) {
            for (int key = 0; key < rows; key++) {
                join.row(0, key, key);
            }
            join.watermark(1, rows + SPAN).prepareSnapshotPreBarrier(1);
            assertThat(join.metric("entriesHeld")).isBetween(rows / 2L, rows - 1L);

            join.getTaskMailbox().take(TaskMailbox.MIN_PRIORITY).run();
            assertThat(join.metric("entriesHeld")).isZero();
        }
    }

    @Test
    void aLateRowThatIsKeptMeetsNoMoreRowsInABusyJoin() throws Exception {
        SlidingSpec spec = specOf(JoinKind.INNER, LateRows.KEEP, List.of());
        try (SlidingHarness join = SlidingHarness.open(spec)) {
            send(join, 0, ROWS);
            join.getOutput().clear();
            join.row(0, ROWS - 100, 1);
            assertThat(join.extractOutputValues()).isEmpty();
        }
    }

    @Test
    void aBusyJoinTestsADeclarationWithNoMoreRows() throws Exception {
        List<Limit> declared = List.of(new Limit(1, 0, -3 * SPAN, 0, 0, "max-after"));
        try (SlidingHarness join =
                SlidingHarness.open(specOf(JoinKind.INNER, LateRows.FAIL, declared))) {
            for (int time = 0; time < ROWS; time++) {
                join.row(0, time, time).watermark(1, time);
            }
            join.row(1, ROWS, ROWS - 100);
            assertThat(join.metric("numViolations")).isZero();
        }
    }

    @Test
    void aJoinThatReturnsUnmatchedRowsNeverWaits() throws Exception {
        try (SlidingHarness join = open(JoinKind.LEFT)) {
            send(join, 0, ROWS);
            assertThat(join.metric("entriesHeld")).isEqualTo(SPAN + 1);
        }
    }
}
