package dev.weir.runtime.fold;

import dev.weir.runtime.wrapper.Layer;
import java.time.Duration;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Folds the changes of an operator whose keys never close. A closing layer folds by itself. */
public final class FoldingLayer extends Layer {
    private static final long serialVersionUID = 1L;

    private Duration interval;

    private transient @Nullable Folding folding;
    private transient @Nullable Watermark waiting;
    private transient boolean hasBatch;
    private transient boolean timerIsSet;

    public FoldingLayer(Duration interval) {
        this.interval = interval;
    }

    /** For a reader that needs every change, or a layer that needs the state up to date. */
    public void switchOff() {
        interval = Duration.ZERO;
    }

    @Override
    protected void open() {
        folding = Folding.of(host, wrapped, interval, null, false, output::collect);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The task fails if the callback throws.
    protected void processElement(int input, StreamRecord<RowData> record) throws Exception {
        wrapped.selectKey(input, record);
        if (folding == null
                || !folding.takes(input, (RowData) host.getCurrentKey(), record.getValue())) {
            wrapped.processSelected(input, record);
            return;
        }
        hasBatch = true;
        if (folding.isFull()) {
            endBatch();
        } else if (!timerIsSet) {
            timerIsSet = true;
            ProcessingTimeService clock = host.getProcessingTimeService();
            clock.registerTimer(
                    clock.getCurrentProcessingTime() + interval.toMillis(),
                    time -> {
                        timerIsSet = false;
                        endBatch();
                    });
        }
    }

    @Override
    protected void processWatermark(int input, Watermark mark) throws Exception {
        waiting = mark;
        if (!hasBatch) {
            endBatch();
        }
    }

    @Override
    protected void processStatus(int input, WatermarkStatus status) throws Exception {
        endBatch();
        wrapped.status(input, status);
    }

    @Override
    protected void endInput(int input) throws Exception {
        endBatch();
        wrapped.end(input);
    }

    @Override
    protected void beforeBarrier() throws Exception {
        endBatch();
    }

    private void endBatch() throws Exception {
        if (folding != null) {
            folding.finishBundle();
        }
        hasBatch = false;
        Watermark mark = waiting;
        waiting = null;
        if (mark != null) {
            wrapped.watermark(0, mark);
        }
    }
}
