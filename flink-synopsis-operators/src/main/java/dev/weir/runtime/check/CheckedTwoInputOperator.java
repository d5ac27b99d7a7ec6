package dev.weir.runtime.check;

import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.io.RecordProcessorUtils;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;

/** An operator whose two inputs are checked. */
final class CheckedTwoInputOperator extends CheckedOperator
        implements TwoInputStreamOperator<RowData, RowData, RowData>, BoundedMultiInput {
    private static final long serialVersionUID = 1L;

    private final TwoInputStreamOperator<RowData, RowData, RowData> operator;
    private final transient ThrowingConsumer<StreamRecord<RowData>, Exception> rows1;
    private final transient ThrowingConsumer<StreamRecord<RowData>, Exception> rows2;

    CheckedTwoInputOperator(
            TwoInputStreamOperator<RowData, RowData, RowData> operator, InputChecks checks) {
        super(operator, checks);
        this.operator = operator;
        this.rows1 = RecordProcessorUtils.getRecordProcessor1(operator);
        this.rows2 = RecordProcessorUtils.getRecordProcessor2(operator);
    }

    @Override
    public void processElement1(StreamRecord<RowData> record) throws Exception {
        if (admits(0, record)) {
            rows1.accept(record);
        }
    }

    @Override
    public void processWatermark1(Watermark watermark) throws Exception {
        operator.processWatermark1(watermark);
    }

    @Override
    public void processWatermarkStatus1(WatermarkStatus status) throws Exception {
        operator.processWatermarkStatus1(status);
    }

    @Override
    public void processLatencyMarker1(LatencyMarker marker) throws Exception {
        operator.processLatencyMarker1(marker);
    }

    @Override
    public void processRecordAttributes1(RecordAttributes attributes) throws Exception {
        operator.processRecordAttributes1(attributes);
    }

    @Override
    public void processElement2(StreamRecord<RowData> record) throws Exception {
        if (admits(1, record)) {
            rows2.accept(record);
        }
    }

    @Override
    public void processWatermark2(Watermark watermark) throws Exception {
        operator.processWatermark2(watermark);
    }

    @Override
    public void processWatermarkStatus2(WatermarkStatus status) throws Exception {
        operator.processWatermarkStatus2(status);
    }

    @Override
    public void processLatencyMarker2(LatencyMarker marker) throws Exception {
        operator.processLatencyMarker2(marker);
    }

    @Override
    public void processRecordAttributes2(RecordAttributes attributes) throws Exception {
        operator.processRecordAttributes2(attributes);
    }

    @Override
    public void endInput(int input) throws Exception {
        if (operator instanceof BoundedMultiInput bounded) {
            bounded.endInput(input);
        }
    }
}
