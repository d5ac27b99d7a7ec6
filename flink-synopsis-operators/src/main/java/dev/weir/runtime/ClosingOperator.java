package dev.weir.runtime;

import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.operators.InternalTimerServiceImpl;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.rank.AbstractTopNFunction;
import org.apache.flink.table.runtime.operators.rank.UpdatableTopNFunction;

/** Runs Flink's own aggregate, Top-N or deduplication, and closes its groups. */
@SuppressWarnings("NullAway.Init") // Flink calls open first.
public final class ClosingOperator extends KeyedProcessOperator<RowData, RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final ClosingPlan plan;
    private transient GroupCloser closer;
    private transient InternalTimerServiceImpl<?, ?> functionsTimers;

    public ClosingOperator(
            KeyedProcessFunction<RowData, RowData, RowData> function, ClosingPlan plan) {
        super(function);
        this.plan = plan;
        if (function instanceof AbstractTopNFunction topN) {
            topN.setKeyContext(this);
        }
    }

    @Override
    public void open() throws Exception {
        closer = new GroupCloser(this, plan, getOperatorStateBackend());
        super.open();
        functionsTimers =
                (InternalTimerServiceImpl<?, ?>)
                        getInternalTimerService(
                                "user-timers", VoidNamespaceSerializer.INSTANCE, this);
    }

    @Override
    public void processElement(StreamRecord<RowData> element) throws Exception {
        if (closer.admits(element.getValue())) {
            super.processElement(element);
        }
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        functionsTimers.advanceWatermark(mark.getTimestamp());
        closer.advance(mark.getTimestamp(), this::flushFunction);
        output.emitWatermark(mark);
    }

    /**
     * A Top-N over updates would otherwise write a closed group back from its cache. It does not
     * use the context.
     */
    private void flushFunction() throws Exception {
        if (userFunction instanceof UpdatableTopNFunction topN) {
            topN.snapshotState(null);
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        closer.save();
    }

    @Override
    public void finish() throws Exception {
        super.finish();
        closer.publish();
    }
}
