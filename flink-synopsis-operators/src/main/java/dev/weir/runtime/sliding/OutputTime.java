package dev.weir.runtime.sliding;

import dev.weir.core.sliding.JoinKind;
import dev.weir.core.time.Progress;
import dev.weir.runtime.OperatorClock;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/** How watermarks and idleness leave a sliding join, or a store that several share. */
public final class OutputTime {
    private final Output<?> output;
    private final OperatorClock clock;
    private final JoinKind kind;
    private final long delay;
    private boolean isIdle;

    /** Takes by how much the watermark of the results trails that of the inputs. */
    public OutputTime(Output<?> output, OperatorClock clock, JoinKind kind, long delay) {
        this.output = output;
        this.clock = clock;
        this.kind = kind;
        this.delay = delay;
    }

    /** An idle output drops watermarks, so it turns active before one, and idle after. */
    public void beforeEviction() {
        setIdle(isIdle && clock.progress().isQuiet());
    }

    /** Must follow the eviction of all that is due. */
    public void forward(long rowsHeld) {
        clock.forward(output, clock.delayedBy(delay));
        setIdle(clock.progress().isQuiet() && !(rowsHeld > 0 && returnsOldRowtimes()));
    }

    /**
     * Whether stored rows can still be returned with their old rowtimes. The next operator ignores
     * the watermark of an idle input, and would take them for late.
     */
    private boolean returnsOldRowtimes() {
        Progress progress = clock.progress();
        return delay > 0 && (progress.hasEnded(0) || progress.hasEnded(1) || !kind.toleratesLoss());
    }

    private void setIdle(boolean turnsIdle) {
        if (turnsIdle != isIdle) {
            isIdle = turnsIdle;
            output.emitWatermarkStatus(isIdle ? WatermarkStatus.IDLE : WatermarkStatus.ACTIVE);
        }
    }
}
