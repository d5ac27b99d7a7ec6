package dev.weir.runtime.check;

import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.io.RecordProcessorUtils;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;

/** An operator whose one input is checked. */
final class CheckedOneInputOperator extends CheckedOperator
        implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final OneInputStreamOperator<RowData, RowData> operator;
    private final transient ThrowingConsumer<StreamRecord<RowData>, Exception> rows;

    CheckedOneInputOperator(OneInputStreamOperator<RowData, RowData> operator, InputChecks checks) {
        super(operator, checks);
        this.operator = operator;
        this.rows = RecordProcessorUtils.getRecordProcessor(operator);
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws Exception {
        if (admits(0, record)) {
            rows.accept(record);
        }
    }

    @Override
    public void processWatermark(Watermark watermark) throws Exception {
        operator.processWatermark(watermark);
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        operator.processWatermarkStatus(status);
    }

    @Override
    public void processLatencyMarker(LatencyMarker marker) throws Exception {
        operator.processLatencyMarker(marker);
    }

    @Override
    public void processRecordAttributes(RecordAttributes attributes) throws Exception {
        operator.processRecordAttributes(attributes);
    }

    @Override
    public void endInput() throws Exception {
        if (operator instanceof BoundedOneInput bounded) {
            bounded.endInput();
        }
    }
}
