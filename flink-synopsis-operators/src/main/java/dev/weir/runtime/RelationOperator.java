package dev.weir.runtime;

import dev.weir.core.relation.Bag;
import dev.weir.core.relation.Change;
import dev.weir.core.relation.Stage;
import dev.weir.core.relation.StageSpec;
import dev.weir.core.sliding.LateRows;
import dev.weir.core.sliding.Shift;
import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.state.ClosedInstants;
import dev.weir.runtime.state.KeyedPages;
import dev.weir.runtime.state.StoredReaders;
import dev.weir.runtime.state.StoredSerializers;
import dev.weir.runtime.state.StoredTotal;
import dev.weir.runtime.state.TupleTypeInfo;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/** Runs a {@link Stage} on keyed state. It takes and returns {@link Change}s. */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState and open first.
public final class RelationOperator extends AbstractStreamOperator<Tuple>
        implements OneInputStreamOperator<Tuple, Tuple>, Triggerable<Tuple, VoidNamespace> {
    private static final long serialVersionUID = 1L;

    private final String name;
    private final StageSpec spec;
    private final List<TypeSerializer<?>> stored;
    private final Set<String> readers = new TreeSet<>();

    private transient KeyedPages<Tuple> pages;
    private transient StoredSerializers serializers;
    private transient ClosedInstants closed;
    private transient StoredTotal storedEntries;
    private transient StoredReaders storedReaders;
    private transient Bag bag;
    private transient Stage stage;
    private transient InternalTimerService<VoidNamespace> timers;
    private transient StallWatch stall;
    private transient LastingCounter late;
    private transient Counter evicted;
    private transient long lastAnswered;

    /** The serializers decide whether saved rows and keys can still be read. */
    public RelationOperator(String name, StageSpec spec, List<TypeSerializer<?>> stored) {
        this.name = name;
        this.spec = spec;
        this.stored = stored;
    }

    /** Adds this operator to a job, with its name as its UID. */
    public SingleOutputStreamOperator<Tuple> over(DataStream<Tuple> changes) {
        int[] key = spec.answersInFull() ? new int[0] : new int[] {Change.KEY};
        return changes.keyBy(new PartitionKey(key), TupleTypeInfo.INSTANCE)
                .transform(name, TupleTypeInfo.INSTANCE, this)
                .uid(name);
    }

    /**
     * Names a part of the job that is right only if it has seen every change from the start. Call
     * it before the job is submitted.
     */
    public void addReader(String reader) {
        readers.add(reader);
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        OperatorStateStore store = context.getOperatorStateStore();
        pages = new KeyedPages<>();
        // First, because another kind of window has saved another number of serializers.
        pages.open(getKeyedStateBackend(), spec.format());
        serializers = new StoredSerializers(store, stored, getUserCodeClassloader());
        storedReaders = new StoredReaders(store, name, readers);
        closed = new ClosedInstants(store, getRuntimeContext().getTaskInfo());
        storedEntries = new StoredTotal("entries");
        storedEntries.restore(store);
        late = new LastingCounter("late", store);
    }

    @Override
    public void open() {
        timers = getInternalTimerService("instants", VoidNamespaceSerializer.INSTANCE, this);
        lastAnswered = Long.MIN_VALUE;
        bag = new Bag(new PagedTree(pages));
        stage = spec.create(bag, this::closeInTime);
        stall =
                new StallWatch(
                        "the input of " + name,
                        getProcessingTimeService(),
                        timers::currentWatermark);
        StallWatch.register(getMetricGroup(), stall);
        getMetricGroup().gauge("entriesHeld", this::entriesHeld);
        evicted = getMetricGroup().counter("numRowsEvicted");
        getMetricGroup().counter("numLateRows", late);
    }

    @Override
    public void processElement(StreamRecord<Tuple> element) {
        long instant = element.getTimestamp();
        long lastClosed = closed.of(getCurrentKey());
        if (instant > lastClosed) {
            stage.arrive(element.getValue(), instant);
            closeInTime(instant);
            stall.waits();
            return;
        }
        late.inc();
        if (spec.late() == LateRows.FAIL) {
            throw new IllegalStateException(
                    "A record of "
                            + name
                            + " is late: its timestamp is "
                            + Instant.ofEpochMilli(instant)
                            + ", but the instants up to "
                            + Instant.ofEpochMilli(lastClosed)
                            + " have been answered. Delay the watermark, or give the window"
                            + " allowedLateness or lateRecords(DROP).");
        }
    }

    private void closeInTime(long instant) {
        timers.registerEventTimeTimer(VoidNamespace.INSTANCE, instant);
    }

    @Override
    public void onEventTime(InternalTimer<Tuple, VoidNamespace> timer) throws Exception {
        long instant = timer.getTimestamp();
        stage.close(
                instant,
                (row, weight) -> {
                    evicted.inc(Math.max(0, -weight));
                    output.collect(new StreamRecord<>(Change.of(row, weight), instant));
                });
        lastAnswered = Math.max(lastAnswered, instant);
    }

    @Override
    public void onProcessingTime(InternalTimer<Tuple, VoidNamespace> timer) {}

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        if (mark.equals(Watermark.MAX_WATERMARK)) {
            super.processWatermark(mark);
            // A job that has ended can be restored on new input, which must come after the old.
            closed.closeThrough(lastAnswered);
        } else {
            long instant = Shift.add(mark.getTimestamp(), -spec.delay());
            super.processWatermark(new Watermark(instant));
            closed.closeThrough(instant);
        }
        stall.watermarkMayHaveMoved();
    }

    /**
     * Never reports idleness. Changes at old instants can still be due here, and operators
     * downstream would go past them.
     */
    @Override
    public void processWatermarkStatus(WatermarkStatus status) {}

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        pages.flush();
        serializers.save();
        closed.save();
        storedEntries.save(entriesHeld());
        storedReaders.save();
        late.save();
    }

    @Override
    public void finish() {
        late.publish(this, "rows late");
    }

    private long entriesHeld() {
        return storedEntries.restored() + bag.entriesAdded();
    }
}
