package dev.weir.runtime;

import java.time.Duration;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;

/**
 * Flushes a task's network buffers soon after it sends something that is too little to fill one.
 *
 * <p>A buffer timeout on the transformation would do the same, but Flink fails a job with one if
 * the program then chooses batch execution.
 */
public final class ShortBufferTimeout {
    private static final long MOST_MILLIS = 10;

    private final ResultPartitionWriter[] outputs;
    private final ProcessingTimeService clock;
    private final long millis;
    private final boolean isOn;
    private boolean timerIsSet;

    /** Takes a fifth of the flush interval at most. */
    public ShortBufferTimeout(
            Environment task, ProcessingTimeService clock, Duration flushInterval) {
        this.clock = clock;
        outputs = task.getAllWriters();
        millis = shareOf(flushInterval);
        isOn = millis > 0 && task.getJobType() == JobType.STREAMING;
    }

    /** How long rows may then wait in the operator itself. */
    public static Duration restOf(Duration flushInterval) {
        return flushInterval.minusMillis(shareOf(flushInterval));
    }

    private static long shareOf(Duration flushInterval) {
        return Math.min(flushInterval.toMillis() / 5, MOST_MILLIS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task fails if the callback throws.
    public void rowSent() {
        if (isOn && !timerIsSet) {
            timerIsSet = true;
            clock.registerTimer(clock.getCurrentProcessingTime() + millis, now -> flush());
        }
    }

    private void flush() {
        timerIsSet = false;
        for (ResultPartitionWriter output : outputs) {
            output.flushAll();
        }
    }
}
