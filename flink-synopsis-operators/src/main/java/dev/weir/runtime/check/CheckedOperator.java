package dev.weir.runtime.check;

import org.apache.flink.metrics.groups.OperatorMetricGroup;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.KeyContextHandler;
import org.apache.flink.streaming.api.operators.OperatorAttributes;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamTaskStateInitializer;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/**
 * Stands in for an operator, and passes all on to it but the rows that fail their checks. The
 * checks keep their state beside the operator's own.
 */
abstract class CheckedOperator implements StreamOperator<RowData>, KeyContextHandler {
    private static final long serialVersionUID = 1L;

    private final AbstractStreamOperator<RowData> operator;
    private final transient InputChecks checks;

    CheckedOperator(StreamOperator<RowData> operator, InputChecks checks) {
        this.operator = (AbstractStreamOperator<RowData>) operator;
        this.checks = checks;
    }

    final boolean admits(int input, StreamRecord<RowData> record) throws Exception {
        return checks.admits(input, record.getValue());
    }

    @Override
    public final void initializeState(StreamTaskStateInitializer initializer) throws Exception {
        operator.initializeState(initializer);
        checks.restore(operator);
    }

    @Override
    public final void open() throws Exception {
        operator.open();
    }

    @Override
    public final void finish() throws Exception {
        checks.finish();
        operator.finish();
    }

    @Override
    public final void close() throws Exception {
        operator.close();
    }

    @Override
    public final void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
        checks.settle();
        operator.prepareSnapshotPreBarrier(checkpointId);
    }

    @Override
    public final OperatorSnapshotFutures snapshotState(
            long checkpointId,
            long timestamp,
            CheckpointOptions options,
            CheckpointStreamFactory storage)
            throws Exception {
        checks.save();
        return operator.snapshotState(checkpointId, timestamp, options, storage);
    }

    @Override
    public final void notifyCheckpointComplete(long checkpointId) throws Exception {
        operator.notifyCheckpointComplete(checkpointId);
    }

    @Override
    public final void notifyCheckpointAborted(long checkpointId) throws Exception {
        operator.notifyCheckpointAborted(checkpointId);
    }

    /** The key is set when a row is passed on, in the way that the operator asks for. */
    @Override
    public final boolean hasKeyContext1() {
        return false;
    }

    @Override
    public final boolean hasKeyContext2() {
        return false;
    }

    @Override
    public final void setKeyContextElement1(StreamRecord<?> record) {}

    @Override
    public final void setKeyContextElement2(StreamRecord<?> record) {}

    @Override
    public final void setCurrentKey(Object key) {
        operator.setCurrentKey(key);
    }

    @Override
    public final Object getCurrentKey() {
        return operator.getCurrentKey();
    }

    @Override
    public final OperatorMetricGroup getMetricGroup() {
        return operator.getMetricGroup();
    }

    @Override
    public final OperatorID getOperatorID() {
        return operator.getOperatorID();
    }

    @Override
    public final OperatorAttributes getOperatorAttributes() {
        return operator.getOperatorAttributes();
    }
}
