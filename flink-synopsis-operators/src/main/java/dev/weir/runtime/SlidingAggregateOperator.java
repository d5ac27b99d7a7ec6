package dev.weir.runtime;

import dev.weir.core.frame.FrameSpec;
import dev.weir.core.frame.SlidingAggregate;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.state.KeyedPages;
import dev.weir.runtime.state.StoredSerializers;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.base.BooleanSerializer;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FlinkRuntimeException;

/** Runs a {@link SlidingAggregate} on keyed state. */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState and open first.
public final class SlidingAggregateOperator extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData>, Triggerable<RowData, Boolean> {
    private static final long serialVersionUID = 1L;

    private final FrameSpec spec;
    private final FrameCodec codec;
    private final String input;
    private final String format;

    private transient KeyedPages<RowData> pages;
    private transient SlidingAggregate aggregate;
    private transient StoredSerializers serializers;

    /** A timer's namespace says whether it ends its partition. */
    private transient InternalTimerService<Boolean> timers;

    /** How many partitions hold the watermark at each time. */
    private transient NavigableMap<Long, Integer> holds;

    private transient LastingCounter held;
    private transient LastingCounter late;
    private transient StallWatch stall;
    private transient long restoredRows;
    private transient long watermark;
    private transient long forwarded;
    private transient boolean inputIsIdle;
    private transient boolean outputIsIdle;

    /**
     * Describes the operator.
     *
     * @param input the name of its tables
     * @param format the window and its calls as text. State is restored only under the same.
     */
    public SlidingAggregateOperator(FrameSpec spec, FrameCodec codec, String input, String format) {
        this.spec = spec;
        this.codec = codec;
        this.input = input;
        this.format = format;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        OperatorStateStore store = context.getOperatorStateStore();
        pages = new KeyedPages<>();
        pages.open(getKeyedStateBackend(), format);
        serializers =
                new StoredSerializers(store, List.of(codec.serializer()), getUserCodeClassloader());
        held = new LastingCounter("entries", store);
        late = new LastingCounter("late", store);
        restoredRows = held.getCount();
    }

    @Override
    public void open() throws Exception {
        watermark = Long.MIN_VALUE;
        forwarded = Long.MIN_VALUE;
        holds = new TreeMap<>();
        timers = getInternalTimerService("frames", BooleanSerializer.INSTANCE, this);
        Surroundings surroundings = new Surroundings();
        aggregate = new SlidingAggregate(spec, pages, surroundings);
        if (spec.delaysRows()) {
            for (RowData key : pages.keys()) {
                setCurrentKey(key);
                surroundings.moveHold(SlidingAggregate.NEVER, aggregate.hold());
            }
        }
        stall = new StallWatch(input, getProcessingTimeService(), () -> watermark);
        MetricGroup group = getMetricGroup();
        StallWatch.register(group, stall);
        group.gauge("entriesHeld", this::entriesHeld);
        group.counter("numLateRows", late);
        // The name under which Flink's operator counts them.
        group.counter("numLateRecordsDropped", late);
        if (spec.delaysRows()) {
            group.gauge(
                    "watermarkHeldMillis",
                    () -> forwarded == Long.MIN_VALUE ? 0 : watermark - forwarded);
        }
    }

    private long entriesHeld() {
        return restoredRows + aggregate.rowsAdded();
    }

    @Override
    public void processElement(StreamRecord<RowData> element) {
        RowData record = element.getValue();
        long time =
                spec.usesEventTime() ? codec.eventTimeOf(record) : timers.currentProcessingTime();
        if (!aggregate.arrive(
                codec.encode(record, time, spec.usesEventTime() ? time - 1 : watermark))) {
            late.inc();
        } else if (spec.usesEventTime()) {
            stall.waits();
        }
        forwardWatermark();
    }

    @Override
    public void onEventTime(InternalTimer<RowData, Boolean> timer) {
        fire(timer.getNamespace(), timer.getTimestamp(), watermark);
    }

    @Override
    public void onProcessingTime(InternalTimer<RowData, Boolean> timer) {
        long time = timer.getTimestamp() - 1;
        fire(timer.getNamespace(), time, time);
        forwardWatermark();
        forwardStatus();
    }

    private void fire(boolean expires, long moment, long now) {
        if (expires) {
            aggregate.expire(moment, now);
        } else {
            aggregate.advance(now);
        }
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        watermark = Math.max(watermark, mark.getTimestamp());
        stall.watermarkMayHaveMoved();
        getTimeServiceManager().orElseThrow().advanceWatermark(mark);
        if (watermark == Long.MAX_VALUE && !holds.isEmpty()) {
            // The frames that wait for rows or for the wall clock end with the input.
            pages.flush();
            for (RowData key : pages.keys()) {
                setCurrentKey(key);
                aggregate.advance(SlidingAggregate.NEVER);
            }
        }
        forward();
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) {
        inputIsIdle = status.isIdle();
        forwardStatus();
    }

    /** Flink ignores the watermark of an idle subtask, and the rows held here would come late. */
    private void forwardStatus() {
        boolean isIdle = inputIsIdle && holds.isEmpty();
        if (isIdle != outputIsIdle) {
            outputIsIdle = isIdle;
            output.emitWatermarkStatus(isIdle ? WatermarkStatus.IDLE : WatermarkStatus.ACTIVE);
        }
    }

    /** Under processing time, rows are answered between watermarks too. */
    private void forwardWatermark() {
        if (forwarded < watermark && !spec.usesEventTime()) {
            forward();
        }
    }

    private void forward() {
        long time = holds.isEmpty() ? watermark : Math.min(watermark, holds.firstKey());
        if (time > forwarded) {
            forwarded = time;
            output.emitWatermark(new Watermark(time));
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        pages.flush();
        serializers.save();
        held.inc(entriesHeld() - held.getCount());
        held.save();
        late.save();
    }

    @Override
    public void finish() {
        late.publish(this, "rows late");
    }

    private final class Surroundings implements SlidingAggregate.Host {
        private final StreamRecord<RowData> outgoing = new StreamRecord<>(null);

        @Override
        public void emit(Tuple row, Tuple results) {
            RowData result;
            try {
                result = codec.decode(row, results);
            } catch (Exception e) {
                throw new FlinkRuntimeException(e);
            }
            output.collect(
                    spec.usesEventTime()
                            ? outgoing.replace(result, row.getLong(SlidingAggregate.TIME))
                            : outgoing.replace(result));
        }

        @Override
        public void wakeAt(long time) {
            setTimer(false, time);
        }

        @Override
        public void expireAt(long time) {
            setTimer(true, time);
        }

        @Override
        public void moveHold(long from, long to) {
            holds.computeIfPresent(
                    from, (time, partitions) -> partitions == 1 ? null : partitions - 1);
            if (to != SlidingAggregate.NEVER) {
                holds.merge(to, 1, Integer::sum);
            }
        }

        /** A millisecond of the wall clock is complete when the next has begun. */
        private void setTimer(boolean expires, long time) {
            if (spec.usesEventTime()) {
                timers.registerEventTimeTimer(expires, time);
            } else {
                timers.registerProcessingTimeTimer(expires, time + 1);
            }
        }
    }
}
