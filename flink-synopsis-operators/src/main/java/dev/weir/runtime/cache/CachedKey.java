package dev.weir.runtime.cache;

import dev.weir.core.closing.OpenKey;
import java.util.Arrays;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinarySection;
import org.jspecify.annotations.Nullable;

/** All that a cache holds of one key. */
public final class CachedKey {
    static final long NEVER = Long.MAX_VALUE;

    /** This object, its row without the bytes, its record, its slots, and its places in tables. */
    private static final long OWN_BYTES = 400;

    private static final Object[] NO_SLOTS = {};

    final RowData key;
    final int keyGroup;

    /** Whether the backend had nothing of it, so that a state without a slot is empty. */
    boolean isNew;

    /** Whether the backend may have anything of it by now. */
    boolean mayBeStored;

    /** The {@link Traces} of that. */
    int traces = Traces.UNKNOWN;

    /** Whether it has state in the backend, though nobody has given it a record. */
    boolean isStray;

    @Nullable OpenKey record;
    boolean isRecordStored;
    boolean isRecordDirty;
    boolean hasDirtyState;

    /** Whether {@link PendingWrites} may have some from this stay in the cache. */
    boolean hasPendingWrites;

    /** Whether it was asked for again since the cache last thought of dropping it. */
    boolean wasUsed;

    boolean isDropped;

    /** Its deadline in memory. */
    long queuedFor = NEVER;

    /** That of its stored record. */
    long storedFor = NEVER;

    /** Names the page of its record. It is zero if its key group had none. */
    int pageHash;

    long weight;
    @Nullable Object attachment;
    long attachedBytes;

    // Only its table uses these.
    int hash;
    int head;
    long first;
    long second;

    // By state, in a form that only that state knows. Most operators have at most two, and an array
    // would be one more miss in the processor's cache.
    private @Nullable Object firstSlot;
    private @Nullable Object secondSlot;
    private @Nullable Object[] otherSlots = NO_SLOTS;

    CachedKey(RowData key, int keyGroup) {
        this.key = key;
        this.keyGroup = keyGroup;
        weight = OWN_BYTES + (key instanceof BinarySection binary ? binary.getSizeInBytes() : 0);
    }

    /** Never changes. */
    public RowData key() {
        return key;
    }

    public int keyGroup() {
        return keyGroup;
    }

    public @Nullable OpenKey record() {
        return record;
    }

    /** What {@link KeyCache#attach} was given, unless the key has left the cache since. */
    public @Nullable Object attachment() {
        return attachment;
    }

    /** A key stays until the operator's last timer for it has fired, which changes its record. */
    long due() {
        return record == null || record.processingTimer() != OpenKey.NONE ? NEVER : record.due();
    }

    /** Fetches its parts from memory. The result means nothing. */
    long touch() {
        return key.getRowKind().toByteValue()
                + (record == null ? 0 : record.deadline())
                + (firstSlot instanceof byte[] ? 1 : 0)
                + (secondSlot instanceof byte[] ? 1 : 0);
    }

    /** Whether a state that has no slot is known to be empty. */
    boolean lacks(int state) {
        return isNew || !Traces.cover(traces, Traces.ofState(state));
    }

    boolean isDirty() {
        return hasDirtyState || isRecordDirty;
    }

    /** Notes that the backend has been given state of it. */
    void noteWrite() {
        noteWrite(Traces.UNKNOWN);
    }

    /** The same with the {@link Traces} of that state. */
    void noteWrite(int more) {
        mayBeStored = true;
        isRecordDirty |= !Traces.cover(traces, more);
        traces |= more;
        if (record == null && !isStray) {
            isStray = true;
            isRecordDirty = true;
        }
    }

    /** A deadline can outlast the key's stay in the cache, and must not keep its state alive. */
    void drop() {
        isDropped = true;
        queuedFor = NEVER;
        firstSlot = null;
        secondSlot = null;
        otherSlots = NO_SLOTS;
        attachment = null;
        record = null;
    }

    @Nullable Object slot(int state) {
        if (state < 2) {
            return state == 0 ? firstSlot : secondSlot;
        }
        return state - 2 < otherSlots.length ? otherSlots[state - 2] : null;
    }

    void setSlot(int state, @Nullable Object slot) {
        if (state == 0) {
            firstSlot = slot;
        } else if (state == 1) {
            secondSlot = slot;
        } else {
            if (state - 2 >= otherSlots.length) {
                otherSlots = Arrays.copyOf(otherSlots, state - 1);
            }
            otherSlots[state - 2] = slot;
        }
    }
}
