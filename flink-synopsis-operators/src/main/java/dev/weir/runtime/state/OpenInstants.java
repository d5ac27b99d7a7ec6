package dev.weir.runtime.state;

import dev.weir.core.relation.Pending;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.jspecify.annotations.Nullable;

/**
 * Closes the instants of each key in order of time.
 *
 * <p>Most changes wait only for the next watermark, so they do that in memory. They reach keyed
 * state, and get a timer, only if a snapshot comes first or the memory is full. The changes of a
 * key that has a timer at their instant are stored when it fires, so each instant closes once, with
 * all its changes in one place.
 */
public final class OpenInstants<K> {
    /** Every operator and subtask has this much, so a small heap gives each a small share. */
    private static final long MOST_BYTES =
            Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 128);

    // The objects around a row, those around a key, and those of an instant.
    private static final int BYTES_PER_CHANGE = 40;
    private static final int BYTES_PER_KEY = 160;
    private static final int BYTES_PER_INSTANT = 160;

    /** An instant with more keys gets an index of them. */
    private static final int MOST_KEYS_SEARCHED = 8;

    private final AbstractStreamOperator<?> operator;
    private final Target target;
    private final KeyTimers<K> timers;
    private final Timeline<Instant> instants = new Timeline<>();

    /** The one that was last added to. */
    private @Nullable Instant latest;

    private long room;
    private long size;

    /** Is called under the key concerned. */
    public interface Target {
        /** Puts a change into keyed state. */
        void store(Pending change, long instant);

        /**
         * Answers an instant.
         *
         * @param fresh all its changes, in a list that may be changed, or none if they are stored
         * @return false if it has paused, and has stored the rest
         */
        boolean close(long instant, List<Pending> fresh) throws Exception;
    }

    private final class Group {
        private final K key;
        private final List<Pending> changes = new ArrayList<>(2);
        private long bytes;

        /** The next of its instant. */
        private @Nullable Group next;

        Group(K key) {
            this.key = key;
        }

        /** Takes it out of the accounts. */
        void release() {
            room += bytes;
            size -= changes.size();
            bytes = 0;
        }

        void store(long instant) {
            release();
            changes.forEach(change -> target.store(change, instant));
            changes.clear();
        }
    }

    private final class Instant {
        private final long time;
        private @Nullable Group first;
        private @Nullable Group last;
        private int keys;
        private @Nullable Map<K, Group> index;

        Instant(long time) {
            this.time = time;
            room -= BYTES_PER_INSTANT;
        }

        @Nullable Group find(K key) {
            if (index != null) {
                return index.get(key);
            }
            for (Group group = first; group != null; group = group.next) {
                if (group.key.equals(key)) {
                    return group;
                }
            }
            return null;
        }

        Group add(K key) {
            Group group = new Group(key);
            if (last == null) {
                first = group;
            } else {
                last.next = group;
            }
            last = group;
            keys++;
            if (index != null) {
                index.put(key, group);
            } else if (keys > MOST_KEYS_SEARCHED) {
                index = new HashMap<>();
                for (Group each = first; each != null; each = each.next) {
                    index.put(each.key, each);
                }
            }
            return group;
        }

        /** Is called for the earliest instant only. */
        Group removeFirst() {
            Group group = Objects.requireNonNull(first);
            first = group.next;
            keys--;
            if (index != null) {
                index.remove(group.key);
            }
            if (keys == 0) {
                instants.removeFirst();
                latest = null;
                room += BYTES_PER_INSTANT;
            }
            return group;
        }
    }

    public OpenInstants(AbstractStreamOperator<?> operator, Target target) {
        this(operator, target, MOST_BYTES);
    }

    OpenInstants(AbstractStreamOperator<?> operator, Target target, long mostBytes) {
        this.operator = operator;
        this.target = target;
        timers = new KeyTimers<>(operator, "instants", this::closeStored);
        room = timers.fireByKey() ? 0 : mostBytes;
    }

    /** Takes a change of the current key. That object must never change, and takes some bytes. */
    public void add(long instant, Pending change, int keyBytes) {
        if (room <= 0) {
            target.store(change, instant);
            await(instant);
            return;
        }
        if (latest == null || latest.time != instant) {
            latest = instants.get(instant);
        }
        if (latest == null) {
            latest = new Instant(instant);
            instants.add(instant, latest);
        }
        K key = currentKey();
        Group group = latest.find(key);
        int bytes = BYTES_PER_CHANGE + change.row().weight();
        if (group == null) {
            group = latest.add(key);
            bytes += BYTES_PER_KEY + keyBytes;
        }
        group.changes.add(change);
        group.bytes += bytes;
        room -= bytes;
        size++;
    }

    /** Has an instant of the current key closed, with whatever is stored for it. */
    public void await(long instant) {
        timers.set(instant);
    }

    /** Closes those up to a time. Returns false if it was stopped first. */
    public boolean closeUpTo(long time, ShouldStopAdvancingFn stop) throws Exception {
        for (Instant first = instants.first();
                first != null && first.time <= time;
                first = instants.first()) {
            if (!timers.fireUpTo(first.time, stop)) {
                return false;
            }
            while (first.keys > 0) {
                if (operator.getContainingTask().isCanceled()) {
                    return true;
                }
                if (!closeFresh(first.removeFirst(), first.time) || stop.test()) {
                    return false;
                }
            }
        }
        return timers.fireUpTo(time, stop);
    }

    private boolean closeFresh(Group group, long instant) throws Exception {
        if (group.changes.isEmpty()) {
            return true;
        }
        group.release();
        operator.setCurrentKey(group.key);
        return close(instant, group.changes);
    }

    private void closeStored(long instant) throws Exception {
        Instant open = instants.get(instant);
        Group own = open == null ? null : open.find(currentKey());
        if (own != null) {
            own.store(instant);
        }
        close(instant, List.of());
    }

    private boolean close(long instant, List<Pending> fresh) throws Exception {
        boolean isDone = target.close(instant, fresh);
        if (!isDone) {
            await(instant);
        }
        return isDone;
    }

    /** Stores all changes. It must come as early as {@link KeyTimers#flush}. */
    public void flush() {
        for (Instant first = instants.first(); first != null; first = instants.first()) {
            Group group = first.removeFirst();
            if (!group.changes.isEmpty()) {
                operator.setCurrentKey(group.key);
                group.store(first.time);
                await(first.time);
            }
        }
        timers.flush();
    }

    /** The changes in memory. */
    public long size() {
        return size;
    }

    private K currentKey() {
        return operator.<K>getKeyedStateBackend().getCurrentKey();
    }
}
