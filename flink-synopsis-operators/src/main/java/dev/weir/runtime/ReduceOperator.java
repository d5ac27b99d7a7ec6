package dev.weir.runtime;

import dev.weir.core.analysis.Layout;
import dev.weir.core.query.Query;
import dev.weir.core.synopsis.Breach;
import dev.weir.core.synopsis.DeclaredDomains;
import dev.weir.core.synopsis.Reducer;
import dev.weir.core.value.Tuple;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Checks, filters and reduces one input of a join before the shuffle. It has no state, because it
 * sends all that it holds ahead of every checkpoint barrier.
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
    private transient Violations violations;
    private transient TimedBuffer buffer;

    ReduceOperator(Query query, int stream, RowReader<T> reader, JoinSettings settings) {
        this.query = query;
        this.stream = stream;
        this.reader = reader;
        this.settings = settings;
    }

    @Override
    public void open() throws Exception {
        super.open();
        row = new Tuple(query.carriedBy(stream).size());
        declared = new DeclaredDomains(query, stream);
        violations = new Violations(query, settings, getMetricGroup());
        buffer =
                new TimedBuffer(
                        new Reducer(Layout.of(query), stream),
                        settings.flushInterval(),
                        getProcessingTimeService(),
                        reduced -> output.collect(new StreamRecord<>(reduced)));
    }

    @Override
    public void processElement(StreamRecord<T> element) throws Exception {
        reader.read(element.getValue(), row);
        Breach breach = declared.check(row);
        if (breach == null) {
            buffer.add(row);
        } else {
            violations.report(breach, 1);
        }
    }

    // Results carry no event time, so only the last watermark has to wait for held rows.
    @Override
    public void processWatermark(Watermark mark) throws Exception {
        if (mark.equals(Watermark.MAX_WATERMARK)) {
            buffer.flush();
        }
        super.processWatermark(mark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        buffer.flush();
    }

    @Override
    public void finish() {
        buffer.flush();
    }
}
