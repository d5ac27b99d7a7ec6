package dev.weir.runtime.standing;

import dev.weir.core.standing.Notice;
import dev.weir.core.standing.Rows;
import dev.weir.core.value.Tuple;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/**
 * Sends on how far one subtask of a table has come. A watermark says it all until Flink may have
 * gone on without this subtask. From then on, a {@link Notice} to each shard precedes it.
 */
final class Announcer {
    /** Notices are many records, so a watermark that moves with each row waits this long. */
    private static final long PAUSE_MILLIS = 50;

    private final Output<StreamRecord<Tuple>> output;
    private final ProcessingTimeService timers;
    private Notice sent;
    private Notice latest;
    private boolean sendsNotices;
    private boolean isPausing;

    Announcer(
            int table,
            TaskInfo task,
            Output<StreamRecord<Tuple>> output,
            ProcessingTimeService timers) {
        this.output = output;
        this.timers = timers;
        sent =
                new Notice(
                        table,
                        task.getIndexOfThisSubtask(),
                        task.getNumberOfParallelSubtasks(),
                        Long.MIN_VALUE,
                        Long.MIN_VALUE,
                        false);
        latest = sent;
    }

    /** The arguments are those of a {@link Notice}. */
    void announce(long vouched, long watermark, boolean isIdle) {
        latest =
                new Notice(
                        sent.table(),
                        sent.subtask(),
                        sent.parallelism(),
                        vouched,
                        watermark,
                        isIdle);
        sendsNotices |= isIdle || watermark != vouched;
        if (!isPausing || isIdle || sent.isIdle()) {
            send();
        }
    }

    private void send() {
        if (latest.equals(sent)) {
            return;
        }
        if (sendsNotices) {
            for (int shard = 0; shard < Rows.SHARDS; shard++) {
                output.collect(new StreamRecord<>(latest.toShard(shard)));
            }
        }
        boolean hasMoved = latest.watermark() > sent.watermark();
        if (sent.isIdle() && (hasMoved || !latest.isIdle())) {
            output.emitWatermarkStatus(WatermarkStatus.ACTIVE);
        }
        if (hasMoved) {
            output.emitWatermark(new Watermark(latest.watermark()));
        }
        if (latest.isIdle()) {
            output.emitWatermarkStatus(WatermarkStatus.IDLE);
        } else if (sendsNotices && hasMoved) {
            pause();
        }
        sent = latest;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Flink fails the task if a timer throws.
    private void pause() {
        if (!isPausing) {
            isPausing = true;
            timers.registerTimer(
                    timers.getCurrentProcessingTime() + PAUSE_MILLIS,
                    time -> {
                        isPausing = false;
                        send();
                    });
        }
    }
}
