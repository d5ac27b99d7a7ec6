package dev.weir.runtime.wrapper;

import java.io.Serializable;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;

/**
 * Stands between an operator and the job. It sees all that goes in and comes out, and by default
 * changes nothing. Its state lies beside the operator's own. Inputs are counted from 0.
 */
@SuppressWarnings("NullAway.Init") // The wrapper attaches it first.
public abstract class Layer implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The node of the job graph, which has the state, the metrics and the current key. */
    protected transient AbstractStreamOperator<RowData> host;

    protected transient Wrapped wrapped;
    protected transient Output<StreamRecord<RowData>> output;

    final void attach(
            AbstractStreamOperator<RowData> node,
            Wrapped operator,
            Output<StreamRecord<RowData>> out) {
        host = node;
        wrapped = operator;
        output = out;
        setUp();
    }

    /** Is called while the task builds its chain, and still has the configuration of that. */
    protected void setUp() {}

    /** The timers that a keyed operator is given. */
    protected <K> InternalTimeServiceManager<K> timersFor(InternalTimeServiceManager<K> all) {
        return all;
    }

    /** Follows the restore of the operator's state. The operator opens after it. */
    protected void restore() throws Exception {}

    /** Follows the opening of the operator. */
    protected void open() throws Exception {}

    protected void processElement(int input, StreamRecord<RowData> record) throws Exception {
        wrapped.process(input, record);
    }

    protected void processWatermark(int input, Watermark mark) throws Exception {
        wrapped.watermark(input, mark);
    }

    protected void processStatus(int input, WatermarkStatus status) throws Exception {
        wrapped.status(input, status);
    }

    protected void endInput(int input) throws Exception {
        wrapped.end(input);
    }

    /** Takes a row that the operator emits. */
    protected void collect(StreamRecord<RowData> record) {
        output.collect(record);
    }

    /** Takes a watermark that the operator emits. */
    protected void emitWatermark(Watermark mark) {
        output.emitWatermark(mark);
    }

    /** The last chance to emit before a checkpoint. */
    protected void beforeBarrier() throws Exception {}

    protected void save() throws Exception {}

    /** The same for a layer that must know the checkpoint. */
    protected void save(long checkpointId) throws Exception {
        save();
    }

    /** Follows the synchronous part of a snapshot, in which the operator can still write. */
    protected void afterSnapshot() {}

    protected void finish() throws Exception {}

    /** Is called only if {@link #open} has returned. */
    protected void close() throws Exception {}
}
