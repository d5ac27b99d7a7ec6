package dev.weir.runtime.standing;

import dev.weir.core.sliding.LateRows;
import dev.weir.core.sliding.Shift;
import dev.weir.core.standing.History;
import dev.weir.core.standing.Rows;
import dev.weir.core.standing.Times;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.state.StoredTuples;
import dev.weir.runtime.table.FieldCodec;
import dev.weir.runtime.table.RowDataReader;
import java.io.IOException;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Turns the records of one table into {@link Rows}, and deals them out to the shards. */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState and open first.
final class IntakeOperator<T> extends AbstractStreamOperator<Tuple>
        implements OneInputStreamOperator<T, Tuple> {
    private static final long serialVersionUID = 1L;

    private final StandingSpec spec;
    private final int table;
    private final DataStructureConverter<Object, Object> converter;
    private final RowDataReader reader;
    private final int[] storedFields;
    private final int width;
    private final @Nullable String paceGroup;

    private transient StoredTuples saved;
    private transient @Nullable Pace pace;
    private transient Counter lateRows;
    private transient Tuple fields;
    private transient long watermark;
    private transient boolean isIdle;
    private transient long dealt;

    /** The inputs of one pace group wait for each other. */
    IntakeOperator(StandingSpec spec, int table, DataType type, @Nullable String paceGroup) {
        this.spec = spec;
        this.table = table;
        this.paceGroup = paceGroup;
        List<LogicalType> types = type.getLogicalType().getChildren();
        width = Rows.FIRST_COLUMN + types.size();
        converter = DataStructureConverters.getConverter(type);
        storedFields =
                IntStream.range(0, types.size())
                        .filter(i -> FieldCodec.supports(types.get(i)))
                        .toArray();
        reader =
                new RowDataReader(
                        IntStream.of(storedFields)
                                .mapToObj(
                                        i -> new FieldCodec(i, types.get(i), BigInteger.ONE, false))
                                .toList());
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        // Not union state, which would stop checkpoints once one subtask has read all its files.
        saved = StoredTuples.ofEach(context.getOperatorStateStore(), "progress");
        // After rescaling, a subtask reads other partitions, for which its watermark does not hold.
        boolean isOwn = saved.restored().stream().allMatch(old -> old.getLong(1) == position());
        watermark = isOwn ? saved.restoredWatermark() : Long.MIN_VALUE;
    }

    private long position() {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        return (long) task.getNumberOfParallelSubtasks() << Integer.SIZE
                | task.getIndexOfThisSubtask();
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        saved.save(List.of(Tuple.of(watermark, position())));
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Flink fails the task if a timer throws.
    public void open() throws Exception {
        converter.open(getUserCodeClassloader());
        fields = new Tuple(storedFields.length);
        lateRows = getMetricGroup().counter("numLateRows");
        if (paceGroup != null) {
            String member = table + "/" + getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
            pace = new Pace(getRuntimeContext().getGlobalAggregateManager(), paceGroup, member);
            report();
            getProcessingTimeService()
                    .scheduleWithFixedDelay(
                            time -> report(), Pace.REPORT_MILLIS, Pace.REPORT_MILLIS);
        }
    }

    @Override
    public void processElement(StreamRecord<T> record) throws Exception {
        long time = record.getTimestamp();
        if (time == Long.MIN_VALUE) {
            throw new IllegalStateException(
                    "A record of '%s' has no timestamp. Call assignTimestampsAndWatermarks on that stream."
                            .formatted(name()));
        }
        RowData data = (RowData) converter.toInternal(record.getValue());
        if (data.getRowKind() != RowKind.INSERT) {
            throw new IllegalStateException(
                    "A record of '%s' is of the kind %s, and standing queries take only inserts."
                            .formatted(name(), data.getRowKind()));
        }
        if (time < watermark && !keepsLate(time)) {
            return;
        }
        reader.read(data, fields);
        Tuple row = new Tuple(width);
        row.set(Rows.SHARD, dealt++ / History.BLOCK_ROWS % Rows.SHARDS);
        row.set(Rows.TABLE, table);
        row.set(Rows.TIME, time);
        row.set(Rows.LATENESS, time < watermark ? Shift.add(watermark, -time) : 0);
        for (int i = 0; i < storedFields.length; i++) {
            row.set(Rows.FIRST_COLUMN + storedFields[i], fields, i);
        }
        if (pace != null) {
            pace.admit(watermark);
        }
        output.collect(new StreamRecord<>(row));
    }

    private boolean keepsLate(long time) {
        lateRows.inc();
        if (spec.lateRows() == LateRows.FAIL) {
            throw new IllegalStateException(
                    "A row of '%s' is late: its time is %s, and the watermark is %s. Raise weir.allowed-lateness, or set weir.late-rows to drop or keep."
                            .formatted(name(), print(time), print(watermark)));
        }
        return spec.lateRows() == LateRows.KEEP;
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        if (mark.getTimestamp() == Long.MAX_VALUE) {
            // Passed on, this would end event time for good as soon as the other inputs are idle.
            watermark = Long.MAX_VALUE;
            processWatermarkStatus(WatermarkStatus.IDLE);
            return;
        }
        watermark = Math.max(watermark, Shift.add(mark.getTimestamp(), -spec.allowedLateness()));
        output.emitWatermark(new Watermark(watermark));
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        isIdle = status.isIdle() || watermark == Long.MAX_VALUE;
        output.emitWatermarkStatus(isIdle ? WatermarkStatus.IDLE : WatermarkStatus.ACTIVE);
        report();
    }

    @Override
    public void finish() {
        if (lateRows.getCount() > 0) {
            getRuntimeContext()
                    .getLongCounter("weir/" + name() + "/rows late")
                    .add(lateRows.getCount());
        }
    }

    private void report() throws IOException {
        if (pace != null) {
            pace.report(isIdle ? Long.MAX_VALUE : watermark);
        }
    }

    private String name() {
        return spec.tables().stored().get(table).name();
    }

    private String print(long time) {
        return Times.print(BigInteger.valueOf(time), 0, spec.clockZone());
    }
}
