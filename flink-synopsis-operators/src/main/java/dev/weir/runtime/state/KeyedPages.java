package dev.weir.runtime.state;

import static dev.weir.runtime.state.KeyIndex.NONE;

import dev.weir.core.tree.Page;
import dev.weir.core.tree.PageStore;
import dev.weir.runtime.cache.StoredHashes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.heap.HeapKeyedStateBackend;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The pages of the current key's tree, in Flink keyed state with the page id as the namespace.
 *
 * <p>A backend that serializes on every access, such as RocksDB, gets a write-back cache of at most
 * {@link #CACHED_BYTES}. It must be flushed before each snapshot. A tree that comes and goes
 * between two snapshots then never reaches the backend, which is not even asked for it. The heap
 * backend gets one only {@linkplain #cacheOnHeapToo on request}.
 */
public final class KeyedPages<K> implements PageStore {
    public static final String USUAL_NAME = "pages";

    /** Every operator and subtask has a cache, so a small heap gives each a small share. */
    private static final long CACHED_BYTES =
            Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32);

    /** Restored state with more pages is not read through to learn its keys. */
    private static final int MOST_PAGES_SURVEYED = 50_000;

    private final String name;

    @SuppressWarnings("NullAway.Init") // Set by open.
    private KeyedStateBackend<K> backend;

    @SuppressWarnings("NullAway.Init") // Set by open.
    private InternalValueState<K, Long, Page> state;

    @SuppressWarnings("NullAway.Init") // Set by open.
    private CurrentKey<K> current;

    @SuppressWarnings("NullAway.Init") // Set by open.
    private PageCache<K> cache;

    private boolean serializes;
    private boolean caches;
    private boolean hasBinaryKeys;

    /**
     * The keys whose root the backend has. Null if they are not known. On the heap a cached root
     * stays until it is removed, so those are left out.
     */
    private @Nullable StoredHashes storedRoots;

    // Every operation on a tree starts at its root, so that is kept until the key changes.
    private @Nullable K keyOfRoot;
    private @Nullable Page root;
    private int rootEntry;

    public KeyedPages() {
        this(USUAL_NAME);
    }

    /** Takes the name of its state. */
    public KeyedPages(String name) {
        this.name = name;
    }

    /** Fails if the restored state was written with another format. */
    public void open(KeyedStateBackend<K> keyedBackend, String format) throws Exception {
        open(keyedBackend, new PageSerializer(format));
    }

    /** Fails if the serializer refuses the restored state. */
    @SuppressWarnings("unchecked") // Every backend's value state has namespaces.
    public void open(KeyedStateBackend<K> keyedBackend, PageSerializer serializer)
            throws Exception {
        ValueState<Page> pages =
                keyedBackend.getOrCreateKeyedState(
                        LongSerializer.INSTANCE, new ValueStateDescriptor<>(name, serializer));
        backend = keyedBackend;
        current = new CurrentKey<>(keyedBackend, true);
        state = (InternalValueState<K, Long, Page>) pages;
        serializes = keyedBackend.isSafeToReuseKVState();
        caches = serializes;
        cache = new PageCache<>(current, serializes);
        storedRoots = caches ? surveyRoots() : null;
        // The next key can be the same object with another value.
        keyedBackend.registerKeySelectionListener(key -> keyOfRoot = null);
    }

    /**
     * Caches in front of the heap backend as well, for an owner whose keys are SQL's binary rows
     * and whose trees mostly go again before the next snapshot. Only the entries count against the
     * limit there, and what does not fit goes straight to the backend. It must follow {@code open}.
     */
    public void cacheOnHeapToo() {
        hasBinaryKeys = true;
        if (backend instanceof HeapKeyedStateBackend) {
            caches = true;
            storedRoots = surveyRoots();
        }
    }

    private @Nullable StoredHashes surveyRoots() {
        StoredHashes roots = new StoredHashes(() -> CACHED_BYTES / 4);
        try (Stream<Tuple2<K, Long>> all = backend.getKeysAndNamespaces(name)) {
            Iterator<Tuple2<K, Long>> pages = all.iterator();
            for (int seen = 0; seen < MOST_PAGES_SURVEYED && pages.hasNext(); seen++) {
                Tuple2<K, Long> page = pages.next();
                if (page.f1 == ROOT) {
                    roots.add(current.hashOf(page.f0));
                }
            }
            return pages.hasNext() ? null : roots;
        }
    }

    @Override
    public @Nullable Page read(long id) {
        if (isKnownRoot(id)) {
            return root;
        }
        int entry = caches ? cache.find(id) : NONE;
        Page page = null;
        if (entry != NONE) {
            page = cache.use(entry);
        } else if (mayBeStored(id)) {
            page = load(id);
            if (serializes || (page != null && admitsMore())) {
                entry = admit(id, page);
            }
        }
        noteRoot(id, page, entry);
        trim();
        return page;
    }

    @Override
    public void write(long id, @Nullable Page page) {
        int entry = isKnownRoot(id) ? rootEntry : caches ? cache.find(id) : NONE;
        if (entry == NONE && !admitsMore()) {
            storedRoots = null;
            store(id, page);
            noteRoot(id, page, NONE);
            return;
        }
        if (entry == NONE) {
            // A root that is not cached is what the backend has.
            entry = admit(id, isKnownRoot(id) ? root : mayBeStored(id) ? load(id) : null);
        }
        cache.set(entry, page);
        boolean isStored = cache.isStored(entry);
        if (page == null && (!serializes || (!isStored && (id != ROOT || !mayBeStored(id))))) {
            if (isStored) {
                writeBack(entry);
            }
            evict(entry);
            entry = NONE;
        }
        noteRoot(id, page, entry);
        trim();
    }

    /** Brings the cached roots of some keys into the processor's cache, and spoils the array. */
    public void prefetch(int[] keyHashes, int count) {
        cache.prefetchRoots(keyHashes, count);
    }

    /** The length of the current key in a snapshot. */
    public int keyBytes() {
        return current.length();
    }

    /** The current key for the timers of its owner, which share the bytes where those decide. */
    CurrentKey<K> keyForTimers() {
        return hasBinaryKeys || serializes ? current : new CurrentKey<>(backend, false);
    }

    /** The keys that have a tree, if nothing has been written since the last flush. */
    public List<K> keys() {
        try (Stream<K> keys = backend.getKeys(name, ROOT)) {
            return keys.toList();
        }
    }

    /** Visits each key that has a tree. The action selects the key, and may change its tree. */
    public void forEachKey(ThrowingConsumer<K, Exception> action) throws Exception {
        flush();
        try (Stream<K> keys = backend.getKeys(name, ROOT)) {
            // The heap backend's map must not change under its iterator, and holds the keys anyway.
            Iterator<K> each = serializes ? keys.iterator() : keys.toList().iterator();
            while (each.hasNext()) {
                action.accept(each.next());
            }
        }
    }

    /** Writes every changed page to the backend. */
    public void flush() {
        K selected = backend.getCurrentKey();
        boolean hasWritten = false;
        for (int entry = 0; entry < cache.capacity(); entry++) {
            if (cache.isDirty(entry)) {
                select(entry);
                writeBack(entry);
                hasWritten = true;
            }
        }
        if (hasWritten) {
            backend.setCurrentKey(selected);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isKnownRoot(long id) {
        return id == ROOT && keyOfRoot != null && keyOfRoot == backend.getCurrentKey();
    }

    private void noteRoot(long id, @Nullable Page page, int entry) {
        if (id == ROOT) {
            keyOfRoot = backend.getCurrentKey();
            root = page;
            rootEntry = entry;
        }
    }

    private boolean mayBeStored(long id) {
        return id != ROOT || storedRoots == null || storedRoots.mayContain(current.hash());
    }

    /** On the heap, to evict a page for another would cost more than to go without. */
    private boolean admitsMore() {
        return serializes || (caches && cache.bytes() < CACHED_BYTES);
    }

    private int admit(long id, @Nullable Page stored) {
        if (!serializes && id == ROOT && stored != null && storedRoots != null) {
            storedRoots.remove(current.hash());
        }
        return cache.admit(
                id,
                stored,
                backend instanceof InternalKeyContext<?> keys
                        ? keys.getCurrentKeyGroupIndex()
                        : NONE);
    }

    private void evict(int entry) {
        cache.evict(entry);
        if (entry == rootEntry) {
            keyOfRoot = null;
        }
    }

    private void trim() {
        while (serializes && cache.bytes() > CACHED_BYTES) {
            int idle = cache.nextIdle();
            if (cache.isDirty(idle)) {
                K selected = backend.getCurrentKey();
                select(idle);
                writeBack(idle);
                backend.setCurrentKey(selected);
            }
            evict(idle);
        }
    }

    private void select(int entry) {
        if (cache.keyGroupOf(entry) == NONE) {
            backend.setCurrentKey(cache.keyOf(entry));
        } else {
            backend.setCurrentKeyAndKeyGroup(cache.keyOf(entry), cache.keyGroupOf(entry));
        }
    }

    /** Its key must be the current one. */
    private void writeBack(int entry) {
        boolean wasStored = cache.isStored(entry);
        Page page = cache.clean(entry);
        store(cache.idOf(entry), page);
        if (serializes && cache.idOf(entry) == ROOT && storedRoots != null) {
            if (page == null) {
                storedRoots.remove(current.hash());
            } else if (!wasStored) {
                storedRoots.add(current.hash());
            }
        }
    }

    private @Nullable Page load(long id) {
        try {
            state.setCurrentNamespace(id);
            return state.value();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void store(long id, @Nullable Page page) {
        try {
            state.setCurrentNamespace(id);
            state.update(page);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
