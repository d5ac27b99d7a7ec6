package dev.weir.runtime.state;

import dev.weir.core.tree.Page;
import dev.weir.core.tree.PageStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.jspecify.annotations.Nullable;

/**
 * The pages of the current key's tree, in Flink keyed state with the page id as the namespace.
 *
 * <p>A backend that serializes on every access, such as RocksDB, gets a write-back cache of at most
 * {@link #CACHED_RECORDS} records. It must be flushed before each snapshot.
 */
public final class KeyedPages<K> implements PageStore {
    private static final String NAME = "pages";
    private static final int CACHED_RECORDS = 100_000;

    private final Map<Address<K>, Cached> cache = new LinkedHashMap<>(16, 0.75f, true);
    private int cachedRecords;

    @SuppressWarnings("NullAway.Init") // Set by open.
    private KeyedStateBackend<K> backend;

    @SuppressWarnings("NullAway.Init") // Set by open.
    private InternalValueState<K, Long, Page> state;

    private boolean caches;

    private record Address<K>(K key, long id) {}

    private static final class Cached {
        private final @Nullable Page page;
        private boolean dirty;

        Cached(@Nullable Page page, boolean dirty) {
            this.page = page;
            this.dirty = dirty;
        }

        int weight() {
            return page == null ? 1 : 1 + page.size();
        }
    }

    /** Fails if the restored state was written with another format. */
    @SuppressWarnings("unchecked") // Every backend's value state has namespaces.
    public void open(KeyedStateBackend<K> keyedBackend, String format) throws Exception {
        ValueState<Page> pages =
                keyedBackend.getOrCreateKeyedState(
                        LongSerializer.INSTANCE,
                        new ValueStateDescriptor<>(NAME, new PageSerializer(format)));
        backend = keyedBackend;
        state = (InternalValueState<K, Long, Page>) pages;
        caches = keyedBackend.isSafeToReuseKVState();
    }

    @Override
    public @Nullable Page read(long id) {
        if (!caches) {
            return load(id);
        }
        Address<K> address = addressOf(id);
        Cached cached = cache.get(address);
        if (cached == null) {
            cached = new Cached(load(id), false);
            remember(address, cached);
        }
        return cached.page;
    }

    @Override
    public void write(long id, @Nullable Page page) {
        if (caches) {
            remember(addressOf(id), new Cached(page, true));
        } else {
            store(id, page);
        }
    }

    /** The keys that have a tree, if nothing has been written since the last flush. */
    public List<K> keys() {
        try (Stream<K> keys = backend.getKeys(NAME, 0L)) {
            return keys.toList();
        }
    }

    /** Writes every changed page to the backend. */
    public void flush() {
        cache.forEach(this::writeBack);
    }

    private Address<K> addressOf(long id) {
        // A DataStream's key can be an object that its source reuses.
        return new Address<>(backend.getKeySerializer().copy(backend.getCurrentKey()), id);
    }

    private void remember(Address<K> address, Cached cached) {
        Cached replaced = cache.put(address, cached);
        cachedRecords += cached.weight() - (replaced == null ? 0 : replaced.weight());
        while (cachedRecords > CACHED_RECORDS) {
            Iterator<Map.Entry<Address<K>, Cached>> oldestFirst = cache.entrySet().iterator();
            Map.Entry<Address<K>, Cached> oldest = oldestFirst.next();
            writeBack(oldest.getKey(), oldest.getValue());
            cachedRecords -= oldest.getValue().weight();
            oldestFirst.remove();
        }
    }

    private void writeBack(Address<K> address, Cached cached) {
        if (cached.dirty) {
            K current = backend.getCurrentKey();
            backend.setCurrentKey(address.key());
            store(address.id(), cached.page);
            backend.setCurrentKey(current);
            cached.dirty = false;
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
