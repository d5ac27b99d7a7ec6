package dev.weir.runtime.closing;

import dev.weir.core.admission.LateRows;
import dev.weir.core.closing.OpenKey;
import dev.weir.runtime.LastingAdmission;
import dev.weir.runtime.LastingAdmission.Loss;
import dev.weir.runtime.LastingCounter;
import dev.weir.runtime.OperatorClock;
import dev.weir.runtime.adopt.ForeignState;
import dev.weir.runtime.adopt.LastingSweep;
import dev.weir.runtime.adopt.Sweep;
import dev.weir.runtime.cache.KeyCache;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.join.temporal.BaseTwoInputStreamOperatorWithStateRetention;
import org.jspecify.annotations.Nullable;

/** Keeps track of the keys of an operator, and evicts the state of those that have closed. */
final class Evictions {
    /** A day's keys close at once. Rows and barriers get their turn after this many. */
    private static final int KEYS_PER_TURN = 4_096;

    /** A watermark that has waited for batches, here or below, closes more keys at once. */
    private static final int KEYS_PER_LONG_TURN = 32_768;

    /** Without a watermark, the sweep would give each dead key a record and a timer first. */
    private static final long WAIT_FOR_WATERMARK_MILLIS = 5_000;

    private final AbstractStreamOperator<RowData> host;
    private final ClosingPlan plan;
    private final KeyCache cache;
    private final OpenKeys keys;
    private final KeyCloser closer;
    private final OperatorClock clock;
    private final LastingAdmission<RowData> admission;
    private final LastingCounter open;
    private final LastingCounter closed;
    private final HeldKeys state;
    private final LastingSweep sweep;
    private final boolean isTemporalJoin;

    /** What the watermark must pass before the operator's restored timers have all fired. */
    private final long restoredTimersEnd;

    /** The operator has had its watermark for the keys that are due below this. */
    private long evictsBelow = Long.MIN_VALUE;

    private @Nullable StreamRecord<RowData> arriving;
    private @Nullable Output<StreamRecord<RowData>> pins;

    /** Whether the last turn has left closed keys, and how many have opened since such a turn. */
    private boolean isBehind;

    private boolean isNextTurnLong;
    private long openedSinceTurn;
    private long budget;
    private boolean willResume;
    private boolean isEnding;

    /** Takes an operator that is open. One of Weir's own has taken the usual names. */
    Evictions(
            AbstractStreamOperator<RowData> host,
            StreamOperator<RowData> operator,
            Output<?> output,
            ClosingPlan plan,
            OperatorClock.Follower follower,
            WrappedTimers<?> timers,
            KeyCache cache)
            throws Exception {
        this.host = host;
        this.plan = plan;
        this.cache = cache;
        isTemporalJoin = operator instanceof BaseTwoInputStreamOperatorWithStateRetention;
        Evictable own = operator instanceof Evictable evictable ? evictable : null;
        String prefix = own == null ? "" : "closing-";
        MetricGroup metrics =
                own == null ? host.getMetricGroup() : host.getMetricGroup().addGroup("closing");
        OperatorStateStore store = host.getOperatorStateBackend();
        LateRows lateRows = plan.lateness().rows();
        state = HeldKeys.of(host.getKeyedStateBackend(), operator, plan, timers);
        keys = new OpenKeys(host, prefix + "pages", plan, cache, this::wake);
        List<String> inputs = plan.inputs().stream().map(ClosingPlan.Input::name).toList();
        clock =
                new OperatorClock(
                        host, store, prefix + "clocks", inputs, lateRows, follower, metrics);
        Loss[] losses = own == null ? Loss.values() : new Loss[] {Loss.VIOLATIONS};
        admission = new LastingAdmission<>(host, store, lateRows, plan.dropsViolations(), losses);
        admission.rejectTo(output, row -> Objects.requireNonNull(arriving));
        KeyCloser.Parts parts =
                new KeyCloser.Parts(
                        plan,
                        keys,
                        clock.progress(),
                        own == null ? admission : own.admission(),
                        admission);
        closer =
                plan.lifetimes().isEmpty()
                        ? new HorizonCloser(parts, clock)
                        : new LifetimeCloser(parts, clock, host);
        open = new LastingCounter(prefix + "entries", store);
        closed = new LastingCounter("closed", store);
        metrics.gauge("entriesHeld", open::getCount);
        host.getMetricGroup().counter("numGroupsClosed", closed);
        ForeignState.refuse("A closing operator", host.getKeyedStateBackend(), List.of());
        open.dec(keys.forgotten());
        restoredTimersEnd = timers.areUsed() ? plan.earlier().bound(host) : OpenKey.NONE;
        sweep = new LastingSweep(host, part -> "closing-" + part);
        sweep.start(state.states(), state.namespace(), keys.forgotten() > 0, new OldKeys());
        cache.trustRecordsOnce(sweep::isDone);
    }

    OperatorClock clock() {
        return clock;
    }

    OpenKeys keys() {
        return keys;
    }

    /** Whether a row of the current key may reach the operator. */
    boolean admits(int input, StreamRecord<RowData> record) throws Exception {
        clock.waitsFor(input);
        long time = plan.inputs().get(input).timeOf(record);
        OpenKey known = keys.get();
        return (known != null && sweep.isDone() && closer.admitsAsUsual(input, time, known))
                || examine(input, record, time);
    }

    private boolean examine(int input, StreamRecord<RowData> record, long time) throws Exception {
        arriving = record;
        RowData key = (RowData) host.getCurrentKey();
        if (sweep.mayPrecedeVisit()) {
            // Its state stays for now, so that a row for a closed key is noticed for certain.
            adopt(key, Long.MIN_VALUE);
        }
        // Flink would match NULL with such a version, for as long as that happened to be stored.
        if (isTemporalJoin && input == 1 && plan.matchesNothing(key)) {
            return false;
        }
        OpenKey known = keys.get();
        OpenKey now =
                plan.matchesNothing(key)
                        ? (known != null ? known : OpenKey.until(OpenKey.AT_ONCE)).seeing(time)
                        : closer.admit(
                                new KeyCloser.Arrival(input, record.getValue(), key, time), known);
        if (now == null) {
            return false;
        }
        if (known == null) {
            keys.update(now);
            open.inc();
            openedSinceTurn += isBehind ? 1 : 0;
        } else if (!now.equals(known)) {
            keys.update(now);
        }
        return true;
    }

    /**
     * Gives the current key a deadline if it has state and lacks one, or evicts it if that is below
     * a point.
     */
    private void adopt(RowData key, long point) throws Exception {
        if (keys.get() != null || !state.holdsKey()) {
            return;
        }
        sweep.noteAdoption();
        // A temporal join pads such a row only when its timer fires.
        OpenKey old =
                plan.matchesNothing(key)
                        ? OpenKey.until(OpenKey.AT_ONCE).withTimers(restoredTimersEnd, OpenKey.NONE)
                        : closer.adopt(key, state);
        if (old.due() < point) {
            evictState(key, old);
        } else {
            keys.update(old);
            open.inc();
        }
        if (pins != null && old.last() == OpenKey.ANY_TIME) {
            pinKeysAbove(pins);
        }
    }

    /** Repeats the current key's results, with the stamp that keeps their keys open for ever. */
    void pinKeysAbove(Output<StreamRecord<RowData>> output) throws Exception {
        for (RowData change : state.repeatedResults((RowData) host.getCurrentKey())) {
            output.collect(new StreamRecord<>(change, OpenKey.ANY_TIME));
        }
    }

    /**
     * A stored group whose id is NULL can retract its results at any time, and the keys that those
     * have reached above do not know that. So it repeats them, with the stamp that says so.
     */
    void repeatNullGroupsTo(Output<StreamRecord<RowData>> output) {
        pins = output;
    }

    /** Whether a watermark could close a key above that is still to be reached so. */
    boolean owesPins() {
        return pins != null && !sweep.isDone();
    }

    private final class OldKeys implements Sweep.Visitor {
        private final long readyAt = now() + WAIT_FOR_WATERMARK_MILLIS;

        @Override
        public boolean isReady() {
            return evictsBelow != Long.MIN_VALUE || now() >= readyAt;
        }

        @Override
        public boolean visit() throws Exception {
            adopt((RowData) host.getCurrentKey(), evictsBelow);
            cache.trim();
            return true;
        }

        @Override
        public void afterSlice() throws Exception {
            if (pins != null && sweep.isDone()) {
                clock.advance();
            }
        }

        private long now() {
            return host.getProcessingTimeService().getCurrentProcessingTime();
        }
    }

    /** Stops the rows of the keys that the watermark has passed, but evicts nothing yet. */
    void followWatermark() {
        closer.followWatermark();
    }

    void lengthenNextTurn() {
        isNextTurnLong = true;
    }

    /** It costs less to evict a closed key than to save it. */
    void beforeBarrier() throws Exception {
        if (isBehind) {
            lengthenNextTurn();
            clock.advance();
        }
    }

    /** Evicts some of the closed keys. If there are more, the clock soon advances again. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task fails if the callback throws.
    void evict(ShouldStopAdvancingFn stop) throws Exception {
        // Under batches a turn comes only after each, and must keep up with the keys that it opens.
        budget = (isNextTurnLong ? KEYS_PER_LONG_TURN : KEYS_PER_TURN) + 2 * openedSinceTurn;
        openedSinceTurn = 0;
        isNextTurnLong = false;
        evictsBelow = closer.closedBelow();
        isBehind = !keys.fireBelow(evictsBelow, () -> --budget <= 0 || stop.test());
        if (isBehind && !willResume) {
            willResume = true;
            ProcessingTimeService timers = host.getProcessingTimeService();
            timers.registerTimer(
                    timers.getCurrentProcessingTime(),
                    time -> {
                        willResume = false;
                        clock.advance();
                    });
        }
    }

    /** Takes the current key, which is due. */
    private void wake(RowData current) throws IOException {
        evictState(current, Objects.requireNonNull(keys.get()));
        open.dec();
    }

    private void evictState(RowData key, OpenKey due) throws IOException {
        if (!state.discard(key, cache)) {
            state.evict(key);
            keys.remove();
        }
        if (due.deadline() == OpenKey.AT_ONCE) {
            return;
        }
        closed.inc();
        if (!isEnding) {
            closer.evicted(key, due);
        }
    }

    void save(long checkpointId) throws Exception {
        sweep.save(checkpointId);
        closer.save();
        clock.save();
        admission.save();
        open.save();
        closed.save();
    }

    void publish() {
        admission.publish();
    }

    /** No snapshot follows, so the last metrics can show only the keys that never close. */
    void close() throws Exception {
        sweep.close();
        if (clock.hasFinished()) {
            isEnding = true;
            keys.fireBelow(OpenKeys.NEVER, () -> false);
        }
    }
}
