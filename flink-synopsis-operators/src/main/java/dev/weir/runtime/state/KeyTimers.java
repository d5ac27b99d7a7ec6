package dev.weir.runtime.state;

import static dev.weir.runtime.state.KeyIndex.NONE;

import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.InternalTimerServiceImpl;
import org.apache.flink.streaming.api.operators.Triggerable;

/**
 * The timers of the current key. One of event time waits in memory, and reaches Flink's timer
 * service only if a snapshot comes before it fires, or if the memory is full. On RocksDB that saves
 * a write, a seek and a tombstone.
 */
public final class KeyTimers<K> {
    /** Every service of every subtask has this much, so a small heap gives each a small share. */
    private static final long MOST_BYTES =
            Math.min(12 << 20, Runtime.getRuntime().maxMemory() / 128);

    /** There Flink's timers take as much, and this only limits the work before a snapshot. */
    private static final long MOST_BYTES_ON_HEAP = 4 * MOST_BYTES;

    /** As many as the first three levels of the queue's heap hold. */
    private static final int LOOK_AHEAD = 21;

    private final AbstractStreamOperator<?> operator;
    private final KeyedStateBackend<K> backend;
    private final Target target;
    private final InternalTimerService<VoidNamespace> service;
    private final CurrentKey<K> key;
    private TimerQueue<K> waiting;
    private final int[] ahead = new int[LOOK_AHEAD];
    private long fired;
    private long room;
    private boolean isLimited = true;

    /** Is called under the key of each timer that fires. */
    public interface Target {
        void onEventTime(long time) throws Exception;

        default void onProcessingTime(long time) throws Exception {}

        /**
         * Is shown the first so many hashes of keys that may fire soon, for {@link
         * KeyedPages#prefetch}.
         */
        default void expect(int[] keyHashes, int count) {}
    }

    /** Takes the name of Flink's timer service. */
    public KeyTimers(AbstractStreamOperator<?> operator, String name, Target target) {
        // Only where the backend serializes its keys can they be objects that a source reuses.
        this(
                operator,
                name,
                target,
                new CurrentKey<>(operator.getKeyedStateBackend(), serializes(operator)),
                mostBytesOf(operator));
    }

    /** For an operator with pages, which need each key in the same form. */
    public KeyTimers(
            AbstractStreamOperator<?> operator, String name, Target target, KeyedPages<K> pages) {
        this(operator, name, target, pages.keyForTimers(), mostBytesOf(operator));
    }

    KeyTimers(
            AbstractStreamOperator<?> operator,
            String name,
            Target target,
            CurrentKey<K> key,
            long mostBytes) {
        this.operator = operator;
        this.target = target;
        backend = operator.getKeyedStateBackend();
        this.key = key;
        waiting = new TimerQueue<>(key);
        service =
                operator.getInternalTimerService(
                        name, VoidNamespaceSerializer.INSTANCE, new StoredTimers());
        room = fireByKey() ? 0 : mostBytes;
    }

    private static boolean serializes(AbstractStreamOperator<?> operator) {
        return operator.getKeyedStateBackend().isSafeToReuseKVState();
    }

    private static long mostBytesOf(AbstractStreamOperator<?> operator) {
        return serializes(operator) ? MOST_BYTES : MOST_BYTES_ON_HEAP;
    }

    /** In batch execution, Flink fires the timers itself at the end of each key. */
    public boolean fireByKey() {
        return !(service instanceof InternalTimerServiceImpl<?, ?>);
    }

    /** Lifts the limit on memory, for an owner that never flushes. Call it before any is set. */
    public void holdAll() {
        isLimited = false;
    }

    /** A timer fires once, however often it is set before that. */
    public void set(long time) {
        if (room <= 0) {
            service.registerEventTimeTimer(VoidNamespace.INSTANCE, time);
            return;
        }
        int timer = waiting.add(time);
        if (timer != NONE) {
            room -= bytesOf(timer);
        }
    }

    /** Counts those that Flink's timer service does not know of. */
    public int countInMemory() {
        return waiting.size();
    }

    private int bytesOf(int timer) {
        return isLimited ? waiting.index().weightOf(timer) : 0;
    }

    /** A timer that has been set more than once may still fire. */
    public void delete(long time) {
        if (!forget(time)) {
            service.deleteEventTimeTimer(VoidNamespace.INSTANCE, time);
        }
    }

    public void setInProcessingTime(long time) {
        service.registerProcessingTimeTimer(VoidNamespace.INSTANCE, time);
    }

    public void deleteInProcessingTime(long time) {
        service.deleteProcessingTimeTimer(VoidNamespace.INSTANCE, time);
    }

    /** Fires those at or below a time, in order. Returns false if it was stopped first. */
    public boolean fireUpTo(long time, ShouldStopAdvancingFn stop) throws Exception {
        if (!(service instanceof InternalTimerServiceImpl<?, ?> stored)) {
            return true;
        }
        // One at a time, as each can set an earlier one, in either place, than the next known.
        while (!operator.getContainingTask().isCanceled()) {
            int first = waiting.first();
            boolean isDue = first != NONE && waiting.index().numberOf(first) <= time;
            long next = isDue ? waiting.index().numberOf(first) : time;
            if (stored.tryAdvanceWatermark(next, () -> true)) {
                if (!isDue) {
                    return true;
                }
                if (fired++ % ahead.length == 0) {
                    target.expect(ahead, waiting.lookAhead(ahead));
                }
                operator.setCurrentKey(waiting.index().keyOf(first));
                waiting.index().noteSelected(first);
                remove(first);
                target.onEventTime(next);
            }
            if (stop.test()) {
                return false;
            }
        }
        return true;
    }

    /**
     * Hands all timers to Flink. It must come before the operator's snapshot begins, as Flink can
     * write its timers before it calls {@code snapshotState(StateSnapshotContext)}.
     */
    public void flush() {
        K current = backend.getCurrentKey();
        waiting.forEach(
                timer -> {
                    operator.setCurrentKey(waiting.index().keyOf(timer));
                    service.registerEventTimeTimer(
                            VoidNamespace.INSTANCE, waiting.index().numberOf(timer));
                    room += bytesOf(timer);
                });
        waiting = new TimerQueue<>(key);
        if (current != null) {
            operator.setCurrentKey(current);
        }
    }

    private boolean forget(long time) {
        int timer = waiting.size() == 0 ? NONE : waiting.index().find(time);
        if (timer != NONE) {
            remove(timer);
        }
        return timer != NONE;
    }

    private void remove(int timer) {
        room += bytesOf(timer);
        waiting.remove(timer);
        waiting = waiting.compacted();
    }

    private final class StoredTimers implements Triggerable<K, VoidNamespace> {
        @Override
        public void onEventTime(InternalTimer<K, VoidNamespace> timer) throws Exception {
            // It can be in both places, and then fires here first.
            forget(timer.getTimestamp());
            target.onEventTime(timer.getTimestamp());
        }

        @Override
        public void onProcessingTime(InternalTimer<K, VoidNamespace> timer) throws Exception {
            target.onProcessingTime(timer.getTimestamp());
        }
    }
}
