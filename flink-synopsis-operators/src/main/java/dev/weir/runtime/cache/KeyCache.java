package dev.weir.runtime.cache;

import dev.weir.core.closing.OpenKey;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A write-back cache of the open keys of an operator: the record and the deadline of each, and its
 * values and maps. A key that opens and closes between two snapshots never reaches the backend, and
 * a snapshot holds the operator's state as it would without a cache. Calls are about the backend's
 * current key.
 *
 * <p>A key that has state has a record, once no restored keys are left to adopt. So a key that is
 * not among the {@link StoredRecords} is new, and costs no read.
 */
@SuppressWarnings({"ReferenceEquality", "NullAway.Init"}) // It is opened before the first row.
public final class KeyCache {
    /** Keys leave together, so that their {@link PendingWrites} are sent in order. */
    private static final int MOST_KEYS_AT_ONCE = 4_096;

    private static final int KEYS_FOR_ONE_THAT_LEAVES = 32;
    private static final Comparator<CachedKey> BY_KEY_GROUP =
            Comparator.comparingInt(key -> key.keyGroup);

    private final Backend backend;
    private final InternalKeyContext<RowData> context;
    private final CacheBudget budget;
    private final CachedStates states;
    private final PendingWrites writes;
    private final KeyTable keys = new KeyTable();
    private final DueKeys deadlines = new DueKeys();

    private StoredRecords records;
    private BooleanSupplier knowsAllKeys = () -> false;
    private boolean writesThrough;
    private long bytes;
    private long trims;

    // Keys never change, as the heap backend and the timers hold on to them too.
    private @Nullable RowData selected;
    private @Nullable CachedKey current;

    public KeyCache(Backend backend, CacheBudget budget) {
        this.backend = backend;
        this.budget = budget;
        context = backend.context();
        states = new CachedStates(this, backend);
        writes = new PendingWrites(backend, states, budget);
    }

    /** Must precede any call about a key. It reads all restored pages once. */
    public void open(PageStorage storage) {
        records = new StoredRecords(backend, storage, budget);
    }

    /** Takes the test of whether each key that has state has a record. It stays true once it is. */
    public void trustRecordsOnce(BooleanSupplier test) {
        knowsAllKeys = test;
    }

    public CachedStates states() {
        return states;
    }

    public CacheBudget budget() {
        return budget;
    }

    /**
     * What its keys, pages and pending writes take. Another thread may read a slightly old value.
     */
    public long bytes() {
        return bytes + records.bytes() + writes.bytes();
    }

    PendingWrites writes() {
        return writes;
    }

    int keyGroup() {
        return context.getCurrentKeyGroupIndex();
    }

    public CachedKey current() {
        RowData key = context.getCurrentKey();
        CachedKey known = current;
        if (key == selected && known != null) {
            return known;
        }
        CachedKey cached = keys.get(key);
        return use(cached != null ? cached : load(key, keyGroup()), key);
    }

    /** Makes a key the backend's current one. Its row is not kept, and so can be reused. */
    public CachedKey select(RowData probe) {
        CachedKey cached = keys.get(probe);
        if (cached == null) {
            RowData key = backend.keyed().getKeySerializer().copy(probe);
            cached = load(key, KeyGroupRangeAssignment.assignToKeyGroup(key, backend.keyGroups()));
        }
        if (cached.key != context.getCurrentKey()) {
            // RocksDB reads the row at once, and the probe is in the processor's cache.
            backend.keyed().setCurrentKeyAndKeyGroup(probe, cached.keyGroup);
            context.setCurrentKey(cached.key);
        }
        return use(cached, cached.key);
    }

    /** The same without a search. The result is another object if this one has left the cache. */
    public CachedKey select(CachedKey known) {
        backend.keyed().setCurrentKeyAndKeyGroup(known.key, known.keyGroup);
        return known.isDropped ? current() : use(known, known.key);
    }

    private CachedKey use(CachedKey cached, RowData key) {
        // A key that has just been loaded is the current one, and has yet to earn its place.
        cached.wasUsed |= cached != current || selected != null;
        selected = key;
        current = cached;
        return cached;
    }

    private CachedKey load(RowData row, int keyGroup) {
        CachedKey key = new CachedKey(row, keyGroup);
        records.read(key);
        key.isNew = !key.isRecordStored && knowsAllKeys.getAsBoolean();
        key.mayBeStored = !key.isNew;
        if (key.isNew) {
            key.traces = Traces.NONE;
        }
        keys.add(key);
        current = key;
        selected = null;
        bytes += key.weight;
        if (backend.holdsBytes()) {
            trim();
        }
        return key;
    }

    public @Nullable OpenKey record() {
        return current().record;
    }

    /** Must follow each change of a record, whose deadline is watched from then on. */
    public void setRecord(@Nullable OpenKey record) {
        CachedKey key = current();
        key.record = record;
        key.isStray = false;
        key.isRecordDirty = true;
        deadlines.watch(key);
        writeThrough(key);
    }

    /** Keeps what was derived from the key's state, until the key leaves the cache. */
    public void attach(@Nullable Object derived, long heapBytes) {
        CachedKey key = current();
        key.attachment = derived;
        long growth = heapBytes - key.attachedBytes;
        key.attachedBytes = heapBytes;
        resize(key, growth);
    }

    /**
     * Selects each key whose record is due below a point, for a target that must evict it. Returns
     * false if it was stopped first.
     */
    public boolean fireBelow(
            long point, ShouldStopAdvancingFn stop, ThrowingConsumer<RowData, Exception> target)
            throws Exception {
        for (CachedKey key; (key = deadlines.pollBelow(point)) != null; ) {
            target.accept(select(key).key);
            if (stop.test()) {
                return false;
            }
        }
        Predicate<CachedKey> isDue = key -> key.due() < point;
        return records.showBelow(point, stop, row -> visit(row, isDue, target));
    }

    /** Selects each key that has a record, for a target that may change or remove it. */
    public void forEachRecord(ThrowingConsumer<RowData, Exception> target) throws Exception {
        flush();
        records.showAll(row -> visit(row, key -> true, target));
    }

    private void visit(
            RowData row, Predicate<CachedKey> isWanted, ThrowingConsumer<RowData, Exception> target)
            throws Exception {
        CachedKey key = select(row);
        if (key.record != null && isWanted.test(key)) {
            target.accept(key.key);
        }
        if (!key.isDropped) {
            records.write(key);
            trim();
        }
    }

    /** Deletes from the backend what was cleared of a key, and forgets the key. */
    public void release() {
        CachedKey key = current();
        writeBack(key);
        if (key.isRecordStored || !deletesCanWait()) {
            writes.flush(key.keyGroup);
        }
        keys.remove(key);
        forget(key);
    }

    /**
     * Removes the record and all state of a key in one step, if the backend has never seen the key
     * or was left with it. Does nothing to any other key, and then returns false.
     */
    public boolean discard() {
        CachedKey key = current();
        if (!states.areAll()) {
            return false;
        }
        if (key.mayBeStored) {
            // Of a key that has never left, the states know just which entries to delete.
            if (key.isNew || !states.haveColumns() || !deletesCanWait()) {
                return false;
            }
            writes.erase(key);
            key.record = null;
            key.isStray = false;
            records.write(key);
        }
        keys.remove(key);
        forget(key);
        return true;
    }

    /** They can if a key without a record comes back as a new one, which reads nothing. */
    private boolean deletesCanWait() {
        return !writesThrough && knowsAllKeys.getAsBoolean();
    }

    private void forget(CachedKey key) {
        bytes -= key.weight;
        key.drop();
        if (key == current) {
            selected = null;
        }
    }

    /** Writes all changes to the backend. */
    public void flush() {
        List<CachedKey> dirty = keys.those(CachedKey::isDirty);
        dirty.sort(BY_KEY_GROUP);
        for (CachedKey key : dirty) {
            writeBack(key);
            key.hasPendingWrites = false;
        }
        writes.flush();
        records.flush();
    }

    /** Operators write while they take a snapshot, such as Top-N from a cache of its own. */
    public void beginSnapshot() {
        flush();
        writesThrough = true;
    }

    public void endSnapshot() {
        writesThrough = false;
    }

    /**
     * Keeps the budget. On the heap backend it must not be called while a map is iterated, which
     * would go on in the map that was left behind.
     */
    public void trim() {
        while (bytes > budget.forKeys(records.bytes(), writes.bytes()) && keys.size() > 1) {
            evict(Math.min(MOST_KEYS_AT_ONCE, 1 + keys.size() / KEYS_FOR_ONE_THAT_LEAVES));
            trims++;
        }
        deadlines.purge(keys.size());
    }

    /** A key's group is written even if the key is clean, as its last life may be pending there. */
    private void evict(int count) {
        int keyGroup = -1;
        for (int i = 0; i < count; i++) {
            CachedKey key = keys.removeIdle(current, records::touch);
            if (keyGroup >= 0 && keyGroup != key.keyGroup) {
                writes.flush(keyGroup);
            }
            keyGroup = key.keyGroup;
            writeStates(key);
            records.writeAtExit(key, backend.holdsBytes() ? states.all().size() : 0);
            forget(key);
        }
        writes.flush(keyGroup);
    }

    /** While this stays the same, no open key has left the cache and lost its attachment. */
    public long trims() {
        return trims;
    }

    /** Follows each change of the current key's state. */
    void changed(CachedKey key) {
        key.hasDirtyState = true;
        writeThrough(key);
    }

    boolean writesThrough() {
        return writesThrough;
    }

    private void writeThrough(CachedKey key) {
        if (writesThrough) {
            writeBack(key);
            writes.flush();
            records.flush();
        }
    }

    /** Notes that a slot of the current key takes more bytes, or fewer. */
    void resize(CachedKey key, long growth) {
        key.weight += growth;
        bytes += growth;
        if (growth > 0 && backend.holdsBytes()) {
            trim();
        }
    }

    private void writeBack(CachedKey key) {
        writeStates(key);
        if (key.isRecordDirty) {
            records.write(key);
        }
    }

    private void writeStates(CachedKey key) {
        if (key.hasDirtyState) {
            key.hasDirtyState = false;
            states.writeBack(key);
        }
    }
}
