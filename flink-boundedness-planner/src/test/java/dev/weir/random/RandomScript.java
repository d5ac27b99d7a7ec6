package dev.weir.random;

import dev.weir.testing.SteppedJob;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What happens to one job: its tables and settings, and the order of its rows, watermarks, pauses
 * and failures. Only the delayed rows can be late. The watermarks are as tight as the others allow.
 */
final class RandomScript {
    /**
     * The first seeds of the jobs of one round. The first job fails, and has fewer queries, as a
     * restore costs as much as a start.
     */
    private static final List<Integer> ROUND = List.of(0, 12, 48, 84);

    static final int SEEDS_IN_A_ROUND = 120;

    private static final int DELAYED_ROWS = 5;
    private static final int FAILURES = 2;

    private final long number;
    private final RandomTables tables;
    private final List<Event> events;
    private final Map<String, String> options = new TreeMap<>();
    private final boolean hasLateRows;
    private final boolean isUnaligned;
    private final int parallelism;
    private final Pause pause;
    private final Pause ending;

    /** A span in which a table sends nothing. */
    private record Pause(String table, Instant from, Instant to) {
        boolean covers(Event event) {
            return event.table().equals(table)
                    && !event.arrival().isBefore(from)
                    && event.arrival().isBefore(to);
        }
    }

    /** The jobs that fail take turns with backends and kinds of checkpoint. */
    RandomScript(long number) {
        this.number = number;
        Dice dice = new Dice("job", number);
        hasLateRows = number % 3 == 1;
        tables = new RandomTables(dice, hasLateRows ? DELAYED_ROWS : 0);
        events = tables.events();
        long round = number / ROUND.size();
        isUnaligned = fails() && round % 2 == 0;
        parallelism = dice.oneIn(5) != fails() ? 2 : 1;
        int paused = dice.between(0, 2);
        pause =
                dice.oneIn(3)
                        ? new Pause(
                                RandomTables.STREAMS.get(paused),
                                arrival(dice, 0, 40),
                                arrival(dice, 50, 80))
                        : null;
        ending =
                dice.oneIn(3)
                        ? new Pause(
                                RandomTables.STREAMS.get((paused + dice.between(1, 2)) % 3),
                                arrival(dice, 35, 70),
                                Instant.MAX)
                        : null;
        events.removeIf(
                e -> (pause != null && pause.covers(e)) || (ending != null && ending.covers(e)));

        boolean usesRocksDb = fails() && round % 5 == 2;
        options.put("state.backend.type", usesRocksDb ? "rocksdb" : "hashmap");
        options.put("parallelism.default", Integer.toString(parallelism));
        options.put("pipeline.max-parallelism", "12");
        options.put("table.local-time-zone", tables.times().zone().getId());
        options.put("execution.checkpointing.unaligned.enabled", Boolean.toString(isUnaligned));
        // Rows that wait in a buffer are what an unaligned checkpoint overtakes.
        options.put(
                "execution.buffer-timeout.enabled",
                Boolean.toString(!isUnaligned && !dice.oneIn(3)));
        options.put("execution.buffer-timeout.interval", "0 ms");
        // These only save work: a last checkpoint, and the splitting of generated code.
        options.put(
                "execution.checkpointing.checkpoints-after-tasks-finish",
                Boolean.toString(ending != null));
        options.put("table.generated-code.max-length", "60000");
    }

    static long firstSeedOf(long job) {
        return job / ROUND.size() * SEEDS_IN_A_ROUND + ROUND.get((int) (job % ROUND.size()));
    }

    static long jobOf(long seed) {
        long started = ROUND.stream().filter(first -> first <= seed % SEEDS_IN_A_ROUND).count();
        return seed / SEEDS_IN_A_ROUND * ROUND.size() + started - 1;
    }

    RandomTables tables() {
        return tables;
    }

    Map<String, String> options() {
        return options;
    }

    boolean hasLateRows() {
        return hasLateRows;
    }

    boolean hasIdleTable() {
        return pause != null;
    }

    /**
     * Whether Flink's own windows and deduplication by time lose no row. They take an ended input
     * beside an idle one for the end of time, and forget at a restore which rows they dropped.
     */
    boolean suitsFlinksTimeOperators() {
        return !hasLateRows && (pause == null || ending == null);
    }

    /** Plays all but the end of input, and describes each failure that struck. */
    List<String> play(SteppedJob job) throws Exception {
        return new Performance(job).play();
    }

    @Override
    public String toString() {
        return "%s, %s, late rows: %s, idle: %s, ends early: %s, fails: %s"
                .formatted(tables.times().type(), options, hasLateRows, pause, ending, fails());
    }

    private boolean fails() {
        return number % ROUND.size() == 0;
    }

    private Instant arrival(Dice dice, int leastPercent, int greatestPercent) {
        return events.get(events.size() * dice.between(leastPercent, greatestPercent) / 100)
                .arrival();
    }

    /** One playing. It takes the same steps whichever queries the job has. */
    private final class Performance {
        private final Dice dice = new Dice("steps", number);
        private final SteppedJob job;
        private final Map<String, Long> watermarks = new HashMap<>();
        private final List<String> failures = new ArrayList<>();
        private int nowParallel = parallelism;
        private boolean hasPaused;
        private boolean hasResumed;
        private boolean hasEnded;
        private int changesSent;
        private String snapshot;

        Performance(SteppedJob job) {
            this.job = job;
        }

        List<String> play() throws Exception {
            job.start();
            int stretch = events.size() / (fails() ? FAILURES : 1);
            int checkpointAt = dice.between(stretch / 3, stretch - 10);
            int failureAt = checkpointAt + dice.between(0, 8);
            for (int place = 0; place < events.size(); place++) {
                pauseResumeOrEnd(place);
                send(place);
                // The other jobs take one checkpoint, which brings their inputs abreast.
                if (place % stretch == checkpointAt && job.hasOpenInput()) {
                    snapshot = job.checkpoint();
                }
                if (place % stretch == failureAt && fails()) {
                    failAndRestore();
                }
            }
            return failures;
        }

        private void send(int place) throws Exception {
            Event event = events.get(place);
            job.send(event.table(), event.toRow(tables.times()::forFlink));
            if (!dice.oneIn(4)) {
                long mark =
                        watermarkBefore(place + 1, event.table())
                                - dice.pick(0, 0, 0, 1, 1_800_000);
                if (mark > watermarks.getOrDefault(event.table(), Long.MIN_VALUE)) {
                    watermarks.put(event.table(), mark);
                    job.watermark(event.table(), mark);
                }
            }
            while (changesSent < (place + 1) * tables.changes().size() / events.size()) {
                job.send("d", tables.changes().get(changesSent++));
            }
        }

        /** An idle table follows the others' watermarks, so those wait for its rows as well. */
        private long watermarkBefore(int place, String table) {
            String alsoWaitsFor = pause == null || hasResumed ? table : pause.table();
            return events.subList(place, events.size()).stream()
                            .filter(e -> !e.isDelayed())
                            .filter(e -> e.table().equals(table) || e.table().equals(alsoWaitsFor))
                            .map(Event::ts)
                            .min(Instant::compareTo)
                            .orElse(events.get(place - 1).arrival())
                            .toEpochMilli()
                    - 1;
        }

        private void pauseResumeOrEnd(int place) throws Exception {
            Instant now = events.get(place).arrival();
            if (pause != null && !hasPaused && !now.isBefore(pause.from())) {
                hasPaused = true;
                job.idle(pause.table());
            }
            if (hasPaused && !hasResumed && !now.isBefore(pause.to())) {
                hasResumed = true;
                // No later watermark may overtake the news that the table is active, in a replay
                // either.
                // And a union waits for it again only once it has caught up with the others.
                watermarks.merge(pause.table(), watermarkBefore(place, pause.table()), Math::max);
                job.watermark(pause.table(), watermarks.get(pause.table()));
                if (job.hasOpenInput()) {
                    snapshot = (isUnaligned ? job.settle() : job).checkpoint();
                }
            }
            if (ending != null && !hasEnded && !now.isBefore(ending.from())) {
                hasEnded = true;
                job.end(ending.table());
            }
        }

        private void failAndRestore() throws Exception {
            boolean rescales = !dice.oneIn(3) && parallelism > 1;
            if (job.hasOpenInput()) {
                job.fail();
                if (rescales) {
                    nowParallel = nowParallel == 2 ? 3 : 2;
                    job.rescale(nowParallel);
                }
                job.restore(snapshot);
                failures.add(
                        options.get("state.backend.type")
                                + (isUnaligned ? " unaligned" : " aligned")
                                + (rescales ? " rescaled" : ""));
            }
        }
    }
}
