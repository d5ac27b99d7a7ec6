package dev.weir.runtime.standing;

import java.io.IOException;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;

/**
 * Keeps a bounded input from running ahead of the others, whose watermarks decide when its rows can
 * be freed. Flink's file connector ignores watermark alignment, so the inputs compare watermarks
 * through the JobManager. Only the memory that a replay takes depends on this, never an answer.
 */
final class Pace {
    static final long REPORT_MILLIS = 50;

    private static final int BATCH_ROWS = 4096;
    private static final int BATCHES_AHEAD = 4;

    /** The longest that one row waits, so that barriers still leave the source. */
    private static final long MAX_WAIT_MILLIS = 100;

    /**
     * An input that stands still for so long may be waiting for this one, and is not waited for.
     */
    private static final long STALLED_NANOS = 5_000_000_000L;

    private static final long POLL_MILLIS = 5;

    private final GlobalAggregateManager manager;
    private final String group;
    private final String member;

    /** The watermark at the end of each batch that the slowest input has not reached. */
    private final Queue<Long> batches = new ArrayDeque<>();

    private long rows;
    private long slowest = Long.MIN_VALUE;
    private long movedAt = System.nanoTime();

    Pace(GlobalAggregateManager manager, String group, String member) {
        this.manager = manager;
        this.group = group;
        this.member = member;
    }

    /** Counts a row, and waits a while if too many are ahead of the slowest input. */
    void admit(long watermark) throws IOException, InterruptedException {
        if (++rows % BATCH_ROWS == 0) {
            batches.add(watermark);
            report(watermark);
        }
        for (long waited = 0; waited < MAX_WAIT_MILLIS && isAhead(); waited += POLL_MILLIS) {
            Thread.sleep(POLL_MILLIS);
            report(watermark);
        }
    }

    private boolean isAhead() {
        return batches.size() > BATCHES_AHEAD && System.nanoTime() - movedAt < STALLED_NANOS;
    }

    void report(long watermark) throws IOException {
        // The JobManager reads this with its own class loader, which may not know Weir.
        Map.Entry<String, Long> report = new AbstractMap.SimpleImmutableEntry<>(member, watermark);
        long least = manager.updateGlobalAggregate(group, report, new Slowest());
        if (least != slowest) {
            slowest = least;
            movedAt = System.nanoTime();
        }
        while (!batches.isEmpty() && batches.element() <= slowest) {
            batches.remove();
        }
    }

    private static final class Slowest
            implements AggregateFunction<Map.Entry<String, Long>, Map<String, Long>, Long> {
        private static final long serialVersionUID = 1L;

        @Override
        public Map<String, Long> createAccumulator() {
            return new HashMap<>();
        }

        @Override
        public Map<String, Long> add(Map.Entry<String, Long> report, Map<String, Long> watermarks) {
            watermarks.put(report.getKey(), report.getValue());
            return watermarks;
        }

        @Override
        public Long getResult(Map<String, Long> watermarks) {
            return Collections.min(watermarks.values());
        }

        @Override
        public Map<String, Long> merge(Map<String, Long> some, Map<String, Long> others) {
            some.putAll(others);
            return some;
        }
    }
}
