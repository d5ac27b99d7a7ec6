package dev.weir.runtime.synopsis;

import dev.weir.core.analysis.Layout;
import dev.weir.core.query.Query;
import dev.weir.core.synopsis.Breach;
import dev.weir.core.synopsis.DeclaredDomains;
import dev.weir.core.synopsis.Reducer;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.RowReader;
import dev.weir.runtime.ShortBufferTimeout;
import dev.weir.runtime.adopt.ForeignState;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Checks, filters and reduces one input of a join before the shuffle. It empties its buffer ahead
 * of every checkpoint barrier, so it saves no rows but those that an unaligned barrier overtakes.
 */
final class ReduceOperator<T> extends AbstractStreamOperator<Tuple>
        implements OneInputStreamOperator<T, Tuple> {
    private static final long serialVersionUID = 1L;

    private final Query query;
    private final int stream;
    private final RowReader<T> reader;
    private final JoinSettings settings;

    private transient Tuple row;
    private transient DeclaredDomains declared;
    private transient TimedBuffer buffer;
    private transient Reducer reducer;

    /** The join counts the distinct values, so it must get each row that it may have to reject. */
    private transient boolean sendsRecords;

    @SuppressWarnings("NullAway.Init") // Set by initializeState.
    private transient Violations<T> violations;

    @SuppressWarnings("NullAway.Init") // Set by initializeState.
    private transient Backlog backlog;

    ReduceOperator(Query query, int stream, RowReader<T> reader, JoinSettings settings) {
        this.query = query;
        this.stream = stream;
        this.reader = reader;
        this.settings = settings;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        ForeignState.refuseKeyed("SynopsisReduce", this);
        violations =
                new Violations<>(
                        query,
                        settings,
                        getRuntimeContext(),
                        config,
                        context.getOperatorStateStore());
        violations.rejectTo(output, record -> record);
        var timeout =
                new ShortBufferTimeout(
                        getContainingTask().getEnvironment(),
                        getProcessingTimeService(),
                        settings.flushInterval());
        backlog =
                new Backlog(
                        getContainingTask(),
                        context.getOperatorStateStore(),
                        reduced -> {
                            output.collect(new StreamRecord<>(reduced));
                            timeout.rowSent();
                        });
    }

    @Override
    public void open() throws Exception {
        super.open();
        row = new Tuple(query.carriedBy(stream).size());
        declared = new DeclaredDomains(query, stream);
        Layout layout = Layout.of(query);
        reducer = new Reducer(layout, stream);
        sendsRecords =
                violations.sendsRejects()
                        && layout.countedDeclarations().stream()
                                .anyMatch(counted -> query.streamOf(counted.column()) == stream);
        buffer =
                new TimedBuffer(
                        reducer,
                        ShortBufferTimeout.restOf(settings.flushInterval()),
                        getProcessingTimeService(),
                        backlog);
        backlog.resume(getProcessingTimeService());
    }

    @Override
    public void processElement(StreamRecord<T> element) throws Exception {
        reader.read(element.getValue(), row);
        Breach breach = declared.check(row);
        if (breach != null) {
            violations.report(breach, element.getValue());
        } else if (!sendsRecords) {
            buffer.add(row);
        } else {
            Tuple reduced = reducer.alone(row);
            if (reduced != null) {
                backlog.add(violations.withRecord(reduced, stream, element.getValue()), 1);
                backlog.sendWhatFits();
            }
        }
    }

    // Results carry no event time, so only the last watermark has to wait for held rows.
    @Override
    public void processWatermark(Watermark mark) throws Exception {
        if (mark.equals(Watermark.MAX_WATERMARK)) {
            sendAll();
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
        violations.save();
        return super.snapshotState(checkpointId, timestamp, options, streams);
    }

    @Override
    public void finish() {
        sendAll();
        violations.publish();
    }

    private void sendAll() {
        buffer.flush();
        backlog.sendAll();
    }
}
