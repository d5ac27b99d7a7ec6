package dev.weir.runtime.closing;

import dev.weir.core.closing.Lifetime;
import dev.weir.runtime.OperatorClock;
import dev.weir.runtime.cache.CacheBudget;
import dev.weir.runtime.cache.CacheOptions;
import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.flink.CachedBackends;
import dev.weir.runtime.flink.ReusedKeys;
import dev.weir.runtime.fold.ChangelogBatches;
import dev.weir.runtime.fold.Folding;
import dev.weir.runtime.fold.MiniBatchGroups;
import dev.weir.runtime.stamp.RecordTimes;
import dev.weir.runtime.wrapper.Layer;
import java.time.Duration;
import java.util.Arrays;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.bundle.trigger.BundleTriggerCallback;
import org.jspecify.annotations.Nullable;

/**
 * Evicts all state of a key from any keyed operator, once no change can come for that key.
 *
 * <p>The operator gets the watermark of all inputs together, and fires its timers, before a key is
 * evicted by it.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open first.
public final class ClosingLayer extends Layer {
    private static final long serialVersionUID = 1L;

    private final ClosingPlan plan;
    private final RecordTimes times;
    private Duration foldInterval;
    private boolean feedsJoin;
    private boolean emitsStamps;
    private boolean repeatsNullGroups;

    private transient KeyCache cache;
    private transient @Nullable ReusedKeys[] selectors;
    private transient Evictions evictions;
    private transient OperatorClock clock;
    private transient WrappedTimers<?> timers;
    private transient PendingBatch batch;
    private transient ResultStamps stamps;
    private transient @Nullable Folding folding;
    private transient StreamRecord<RowData> incoming;

    /** The watermark that the operator has. */
    private transient long delivered;

    /** The one that it has emitted. */
    private transient long emitted;

    private transient boolean outputIsIdle;

    public ClosingLayer(ClosingPlan plan, RecordTimes times, Duration foldInterval) {
        this.plan = plan;
        this.times = times;
        this.foldInterval = foldInterval;
    }

    /**
     * Has each result stamped for a closing operator above. Returns false if the keys close by no
     * lifetime, as the times of their rows are then not known.
     */
    public boolean emitStamps() {
        emitsStamps = !plan.lifetimes().isEmpty();
        return emitsStamps;
    }

    /** For a reader that needs every change. */
    public void stopFolding() {
        foldInterval = Duration.ZERO;
    }

    /** Notes that the next keyed operator is a closing join, which needs only net changes. */
    public void feedJoin() {
        feedsJoin = true;
    }

    /** Takes the plan of a closing operator anywhere above. One on the same id pins NULL itself. */
    public void noteReader(ClosingPlan above) {
        for (Lifetime own : plan.lifetimes()) {
            boolean isSameId =
                    above.inputs().get(0).rule().horizons().isEmpty()
                            && above.lifetimes().stream()
                                    .allMatch(
                                            id ->
                                                    !id.isChild()
                                                            && id.option().equals(own.option()));
            repeatsNullGroups |= own.updatesNullKeys() && !isSameId;
        }
    }

    @Override
    protected void setUp() {
        feedsJoin = feedsJoin && ChangelogBatches.hasOneReader(host);
    }

    @Override
    protected <K> InternalTimeServiceManager<K> timersFor(InternalTimeServiceManager<K> all) {
        WrappedTimers<K> own = new WrappedTimers<>(all, () -> evictions.keys());
        timers = own;
        return own;
    }

    @Override
    protected void restore() {
        KeyedStateBackend<RowData> backend = host.getKeyedStateBackend();
        MemorySize limit = host.getContainingTask().getJobConfiguration().get(CacheOptions.MEMORY);
        cache = new KeyCache(CachedBackends.describe(backend), new CacheBudget(limit.getBytes()));
        CachedBackends.install(cache, backend, wrapped.operator());
    }

    @Override
    protected void open() throws Exception {
        delivered = Long.MIN_VALUE;
        emitted = Long.MIN_VALUE;
        selectors = new ReusedKeys[wrapped.inputCount()];
        ClassLoader loader = host.getUserCodeClassloader();
        Arrays.setAll(
                selectors,
                input ->
                        ReusedKeys.of(host.getOperatorConfig().getStatePartitioner(input, loader)));
        incoming = new StreamRecord<>(null);
        folding = Folding.of(host, wrapped, foldInterval, cache, feedsJoin, this::collect);
        evictions =
                new Evictions(host, wrapped.operator(), output, plan, this::catchUp, timers, cache);
        clock = evictions.clock();
        stamps = new ResultStamps(evictions.keys(), clock);
        batch =
                new PendingBatch(
                        wrapped.operator() instanceof BundleTriggerCallback own ? own : folding,
                        folding == null ? plan.batchLatency() : foldInterval,
                        cache,
                        host.getProcessingTimeService(),
                        clock);
        host.getMetricGroup().gauge("cacheBytes", cache::bytes);
        cache.budget().share();
        if (emitsStamps && repeatsNullGroups) {
            evictions.repeatNullGroupsTo(output);
        } else {
            MiniBatchGroups.install(wrapped.operator(), cache, this::collect);
        }
    }

    @Override
    protected void processElement(int input, StreamRecord<RowData> record) throws Exception {
        selectKey(input, record);
        // A pin can be an update of a row to itself, which a batch would keep from the keys above.
        boolean pins = emitsStamps && ResultStamps.isPin(record);
        boolean isFirstPin = pins && !stamps.keyIsPinned();
        if (!evictions.admits(input, record)) {
            // Its key is cached all the same, and a replay can bring nothing but such rows.
            cache.trim();
            return;
        }
        if (isFirstPin) {
            // The row may leave a result as it is, and change it when it is retracted.
            batch.drain();
            selectKey(input, record);
            evictions.pinKeysAbove(output);
        }
        if (folding != null && folds(folding, input, record.getValue())) {
            if (folding.isFull() || pins) {
                batch.end();
            }
            return;
        }
        if (folding == null) {
            batch.noteRow();
        }
        boolean isStamped = plan.inputs().get(input).rule().readsStamps();
        wrapped.processSelected(input, times.restore(record, isStamped, delivered, incoming));
        cache.trim();
        if (pins) {
            batch.end();
        } else {
            batch.releaseWatermark();
        }
    }

    private boolean folds(Folding into, int input, RowData row) throws Exception {
        // Pins are computed by the code in which a batch leaves its accumulators.
        if (evictions.owesPins() || !into.takes(input, (RowData) host.getCurrentKey(), row)) {
            return false;
        }
        batch.noteRow();
        evictions.lengthenNextTurn();
        if (emitsStamps) {
            stamps.noteFoldedRow();
        }
        cache.trim();
        return true;
    }

    private void selectKey(int input, StreamRecord<RowData> record) throws Exception {
        ReusedKeys selector = selectors[input];
        if (selector == null) {
            wrapped.selectKey(input, record);
        } else {
            cache.select(selector.getKey(record.getValue()));
        }
    }

    @Override
    protected void collect(StreamRecord<RowData> record) {
        batch.noteResult();
        output.collect(
                emitsStamps
                        ? stamps.stamped(record, folding != null && batch.isDraining())
                        : record);
    }

    @Override
    protected void processWatermark(int input, Watermark mark) throws Exception {
        clock.watermark(input, mark);
    }

    @Override
    protected void emitWatermark(Watermark mark) {
        emitted = mark.getTimestamp();
        forward();
    }

    private void forward() {
        if (emitted == Long.MAX_VALUE || !evictions.owesPins()) {
            clock.forward(output, emitted);
        }
    }

    /** No watermark passes once the stream is idle. */
    @Override
    protected void processStatus(int input, WatermarkStatus status) throws Exception {
        batch.end();
        clock.status(input, status);
    }

    @Override
    protected void endInput(int input) throws Exception {
        batch.end();
        clock.end(input);
        wrapped.end(input);
    }

    private boolean catchUp(ShouldStopAdvancingFn stop) throws Exception {
        // Whether a row is late must not depend on where a batch happens to end.
        evictions.followWatermark();
        if (batch.holdsWatermarkBack()) {
            return true;
        }
        // An idle output drops watermarks, so it turns active before one, and idle after.
        setIdle(outputIsIdle && clock.progress().isQuiet());
        if (!deliver(clock.delayedBy(0), stop)) {
            return false;
        }
        evictions.evict(stop);
        cache.trim();
        forward();
        setIdle(clock.progress().isQuiet() && !evictions.owesPins());
        return true;
    }

    private boolean deliver(long watermark, ShouldStopAdvancingFn stop) throws Exception {
        if (watermark <= delivered) {
            return true;
        }
        Watermark mark = new Watermark(watermark);
        if (!(wrapped.operator() instanceof Evictable) && !timers.tryAdvanceWatermark(mark, stop)) {
            return false;
        }
        delivered = watermark;
        for (int input = 0; input < wrapped.inputCount(); input++) {
            wrapped.watermark(input, mark);
        }
        return true;
    }

    private void setIdle(boolean isIdle) throws Exception {
        if (isIdle != outputIsIdle) {
            outputIsIdle = isIdle;
            for (int input = 0; input < wrapped.inputCount(); input++) {
                wrapped.status(input, isIdle ? WatermarkStatus.IDLE : WatermarkStatus.ACTIVE);
            }
        }
    }

    @Override
    protected void beforeBarrier() throws Exception {
        batch.end();
        evictions.beforeBarrier();
    }

    @Override
    protected void save(long checkpointId) throws Exception {
        if (folding != null) {
            folding.beforeSnapshot();
        }
        evictions.save(checkpointId);
        cache.beginSnapshot();
    }

    @Override
    protected void afterSnapshot() {
        cache.endSnapshot();
    }

    @Override
    protected void finish() {
        evictions.publish();
    }

    @Override
    protected void close() throws Exception {
        cache.budget().close();
        evictions.close();
    }
}
