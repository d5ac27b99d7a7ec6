package dev.weir.runtime.wrapper;

import dev.weir.runtime.ShortBufferTimeout;
import java.time.Duration;
import org.apache.flink.streaming.api.watermark.Watermark;

/**
 * Hurries the watermarks of a window aggregate. Its results are too few to fill a network buffer,
 * and while its watermark waits in one, a join above holds all rows of its other input.
 */
@SuppressWarnings("NullAway.Init") // Flink calls restore first.
public final class PromptWatermarks extends Layer {
    private static final long serialVersionUID = 1L;

    private final Duration flushInterval;
    private transient ShortBufferTimeout timeout;

    public PromptWatermarks(Duration flushInterval) {
        this.flushInterval = flushInterval;
    }

    @Override
    protected void restore() {
        timeout =
                new ShortBufferTimeout(
                        host.getContainingTask().getEnvironment(),
                        host.getProcessingTimeService(),
                        flushInterval);
    }

    @Override
    protected void emitWatermark(Watermark mark) {
        output.emitWatermark(mark);
        timeout.rowSent();
    }
}
