package dev.weir.runtime.synopsis;

import dev.weir.core.synopsis.Weighing;
import dev.weir.core.synopsis.Weights;
import dev.weir.core.value.PackedTuples;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.RowReader;
import dev.weir.runtime.ShortBufferTimeout;
import dev.weir.runtime.adopt.ForeignState;
import java.time.Duration;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;

/**
 * Weighs the rows of one input and sums them before the shuffle, so that a retraction cancels its
 * row. It empties its buffer ahead of every checkpoint barrier.
 */
@SuppressWarnings("NullAway.Init") // Set by initializeState and open.
final class SignedReduceOperator extends AbstractStreamOperator<Tuple>
        implements OneInputStreamOperator<RowData, Tuple> {
    private static final long serialVersionUID = 1L;
    private static final Tuple INSERTED = Tuple.of(1);
    private static final Tuple RETRACTED = Tuple.of(-1);

    private final RowReader<RowData> reader;
    private final int cells;
    private final int weightsField;
    private final Weighing weighing;
    private final Duration flushInterval;

    private transient Tuple row;
    private transient Tuple signed;
    private transient Backlog backlog;
    private transient TimedBuffer buffer;

    SignedReduceOperator(SignedPipeline.Input input, Weighing weighing, Duration flushInterval) {
        this.reader = input.reader();
        this.cells = input.cells();
        this.weightsField = input.weightsField();
        this.weighing = weighing;
        this.flushInterval = flushInterval;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        ForeignState.refuseKeyed("SignedReduce", this);
        Weights weights = weighing.arithmetic();
        var timeout =
                new ShortBufferTimeout(
                        getContainingTask().getEnvironment(),
                        getProcessingTimeService(),
                        flushInterval);
        backlog =
                new Backlog(
                        getContainingTask(),
                        context.getOperatorStateStore(),
                        sum -> {
                            if (!weights.areZeroIn(sum)) {
                                output.collect(new StreamRecord<>(sum));
                                timeout.rowSent();
                            }
                        });
    }

    @Override
    public void open() throws Exception {
        super.open();
        row = new Tuple(cells);
        signed = new Tuple(weighing.width());
        buffer =
                new TimedBuffer(
                        weighing.newBuffer(),
                        ShortBufferTimeout.restOf(flushInterval),
                        getProcessingTimeService(),
                        backlog);
        backlog.resume(getProcessingTimeService());
    }

    @Override
    public void processElement(StreamRecord<RowData> element) throws Exception {
        RowData change = element.getValue();
        reader.read(change, row);
        weighing.weigh(row, weightsOf(change), signed);
        buffer.add(signed);
    }

    private Tuple weightsOf(RowData change) {
        if (weightsField == SignedPipeline.NO_WEIGHTS) {
            return RowDataUtil.isAccumulateMsg(change) ? INSERTED : RETRACTED;
        }
        return new PackedTuples(change.getBinary(weightsField), 0).read();
    }

    // Results carry no event time, so only the last watermark has to wait for held rows.
    @Override
    public void processWatermark(Watermark mark) throws Exception {
        if (mark.equals(Watermark.MAX_WATERMARK)) {
            finish();
        }
        super.processWatermark(mark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        buffer.flush();
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long checkpointId,
            long timestamp,
            CheckpointOptions options,
            CheckpointStreamFactory streams)
            throws Exception {
        backlog.save(options);
        return super.snapshotState(checkpointId, timestamp, options, streams);
    }

    @Override
    public void finish() {
        buffer.flush();
        backlog.sendAll();
    }
}
