package dev.weir.runtime.cache;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * What {@link BytesValueState} is for a value. As in RocksDB, names are equal if their bytes are,
 * and are listed in the order of those. So no result depends on what happens to be cached.
 *
 * <p>A map of an old key is read whole when it is first listed. One that is too large for that is
 * left to the backend.
 */
final class BytesMapState<K, V>
        extends CachedState<Map<K, V>, InternalMapState<RowData, VoidNamespace, K, V>>
        implements InternalMapState<RowData, VoidNamespace, K, V> {
    /** The reader may want only the first entry. */
    private static final int MOST_ENTRIES_READ = 4_096;

    private static final Object TOO_LARGE = new Object();

    private final Codec<K> names;
    private final Codec<V> values;

    BytesMapState(
            KeyCache cache,
            InternalMapState<RowData, VoidNamespace, K, V> stored,
            MapSerializer<K, V> serializer) {
        super(cache, stored);
        // A restore can have reconfigured the serializer of the bytes in the backend.
        var entries = column == null ? serializer : (MapSerializer<K, V>) getValueSerializer();
        names = new Codec<>(entries.getKeySerializer());
        values = new Codec<>(entries.getValueSerializer());
    }

    @Override
    public @Nullable V get(K name) throws Exception {
        CachedKey key = cache.current();
        if (key.slot(index) instanceof Cells cells) {
            int cell = cells.find(names.write(name));
            if (cell != Cells.NONE) {
                return isPresent(cells, cell) ? valueIn(cells.bytes(), cell) : null;
            }
        }
        V value = isComplete(key) ? null : read(key, name);
        if (value != null && key.slot(index) != TOO_LARGE) {
            set(key, name, value, Cell.STORED);
        }
        return value;
    }

    private @Nullable V read(CachedKey key, K name) throws Exception {
        if (column == null) {
            return stored().get(name);
        }
        byte[] flagged = entryIn(key, name);
        return flagged == null || flagged[0] != 0
                ? null
                : values.read(flagged, 1, flagged.length - 1);
    }

    private byte @Nullable [] entryIn(CachedKey key, K name) throws IOException {
        DataOutputSerializer suffix = names.write(name);
        int traces = Traces.ofName(index, suffix.getSharedBuffer(), 0, suffix.length());
        if (!Traces.cover(key.traces, traces)) {
            return null;
        }
        cache.writes().flushFor(key);
        byte[] map = address(key);
        byte[] address = Arrays.copyOf(map, map.length + suffix.length());
        System.arraycopy(suffix.getSharedBuffer(), 0, address, map.length, suffix.length());
        return column().get(address);
    }

    @Override
    public boolean contains(K name) throws Exception {
        CachedKey key = cache.current();
        if (key.slot(index) instanceof Cells cells) {
            int cell = cells.find(names.write(name));
            if (cell != Cells.NONE) {
                return isPresent(cells, cell);
            }
        }
        return !isComplete(key)
                && (column == null ? stored().contains(name) : entryIn(key, name) != null);
    }

    @Override
    public void put(K name, @Nullable V value) throws Exception {
        CachedKey key = cache.current();
        if (key.slot(index) == TOO_LARGE) {
            stored().put(name, value);
            key.noteWrite();
            cache.changed(key);
        } else if (cache.writesThrough()) {
            // Each write-back would search the whole map for this one change.
            stored().put(name, value);
            key.noteWrite();
            set(key, name, value, Cell.STORED);
            cache.changed(key);
        } else {
            set(key, name, value, Cell.DIRTY);
            cache.changed(key);
        }
    }

    @Override
    public void putAll(@Nullable Map<K, V> entries) throws Exception {
        if (entries != null) {
            for (Map.Entry<K, V> entry : entries.entrySet()) {
                put(entry.getKey(), entry.getValue());
            }
        }
    }

    @Override
    public void remove(K name) throws Exception {
        CachedKey key = cache.current();
        if (key.slot(index) == TOO_LARGE) {
            stored().remove(name);
        } else if (key.slot(index) != null || !key.lacks(index)) {
            Cells cells = cellsOf(key);
            long before = cells.weight();
            cells.remove(names.write(name));
            reweigh(key, cells, before);
            cache.changed(key);
        }
    }

    @Override
    public boolean isEmpty() throws Exception {
        CachedKey key = cache.current();
        if (key.slot(index) instanceof Cells cells && (cells.isComplete || cells.size() > 0)) {
            return cells.size() == 0;
        }
        writeBack(key);
        if (!isComplete(key)
                && (column == null ? stored().isEmpty() : list(key, (name, value) -> false))) {
            replace(key, new Cells(true));
        }
        return isComplete(key);
    }

    @Override
    public void clear() {
        CachedKey key = cache.current();
        if (!isComplete(key)) {
            if (column == null) {
                stored().clear();
            } else {
                cache.writes().flushFor(key);
                erase(List.of(address(key)));
                cache.states().columns().commit();
            }
            replace(key, new Cells(true));
        } else if (key.slot(index) instanceof Cells cells) {
            long before = cells.weight();
            cells.clear();
            cache.resize(key, cells.weight() - before);
            cache.changed(key);
        }
    }

    @Override
    public Iterator<Map.Entry<K, V>> iterator() throws Exception {
        CachedKey key = cache.current();
        if (!isComplete(key) && (key.slot(index) == TOO_LARGE || !readWhole(key))) {
            return stored().iterator();
        }
        if (!(key.slot(index) instanceof Cells cells) || cells.size() == 0) {
            return Collections.emptyIterator();
        }
        long before = cells.weight();
        int[] order = cells.inOrder();
        cache.resize(key, cells.weight() - before);
        return new CellIterator<>(this, key, cells.bytes(), order);
    }

    @Override
    public Iterable<Map.Entry<K, V>> entries() {
        return () -> {
            try {
                return iterator();
            } catch (Exception e) {
                ExceptionUtils.rethrow(e);
                throw new AssertionError(e);
            }
        };
    }

    @Override
    public Iterable<K> keys() {
        return () -> partsOf(entries().iterator(), Map.Entry::getKey);
    }

    @Override
    public Iterable<V> values() {
        return () -> partsOf(entries().iterator(), Map.Entry::getValue);
    }

    private static <E, T> Iterator<T> partsOf(Iterator<E> all, Function<E, T> part) {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return all.hasNext();
            }

            @Override
            public T next() {
                return part.apply(all.next());
            }

            @Override
            public void remove() {
                all.remove();
            }
        };
    }

    private boolean isComplete(CachedKey key) {
        Object slot = key.slot(index);
        return slot == null ? key.lacks(index) : slot instanceof Cells cells && cells.isComplete;
    }

    private static boolean isPresent(Cells cells, int cell) {
        return !Cell.isAny(cells.bytes(), cell, Cell.ABSENT);
    }

    private Cells cellsOf(CachedKey key) {
        return key.slot(index) instanceof Cells own
                ? own
                : replace(key, new Cells(key.lacks(index)));
    }

    private void set(CachedKey key, K name, @Nullable V value, int origin) throws Exception {
        Cells cells = cellsOf(key);
        long before = cells.weight();
        cells.put(names.write(name), value == null ? null : values.write(value), origin);
        reweigh(key, cells, before);
    }

    private void reweigh(CachedKey key, Cells cells, long before) throws Exception {
        if (cells.weight() != before) {
            cache.resize(key, cells.weight() - before);
            if (cells.weight() > cache.budget().forOneMap()) {
                writeBack(key);
                replace(key, new Cells(false));
            }
        }
    }

    private <S> S replace(CachedKey key, S slot) {
        long before = key.slot(index) instanceof Cells old ? old.weight() : 0;
        key.setSlot(index, slot);
        cache.resize(key, (slot instanceof Cells cells ? cells.weight() : 0) - before);
        return slot;
    }

    /** Returns false if the map is too large. */
    private boolean readWhole(CachedKey key) throws Exception {
        writeBack(key);
        Cells cells = new Cells(false);
        cells.isComplete =
                list(
                        key,
                        (name, value) -> {
                            cells.put(name, value, Cell.STORED);
                            return cells.size() <= MOST_ENTRIES_READ
                                    && cells.weight() <= cache.budget().forOneMap();
                        });
        replace(key, cells.isComplete ? cells : TOO_LARGE);
        return cells.isComplete;
    }

    /** Shows the bytes of the backend's entries. Returns false once the reader does. */
    private boolean list(
            CachedKey key, BiPredicate<DataOutputSerializer, @Nullable DataOutputSerializer> reader)
            throws Exception {
        if (column != null) {
            cache.writes().flushFor(key);
            byte[] map = address(key);
            return column.list(
                    map,
                    (address, flagged) ->
                            reader.test(
                                    names.copy(address, map.length),
                                    flagged[0] != 0 ? null : values.copy(flagged, 1)));
        }
        for (Map.Entry<K, V> entry : stored().entries()) {
            V value = entry.getValue();
            if (!reader.test(
                    names.write(entry.getKey()), value == null ? null : values.write(value))) {
                return false;
            }
        }
        return true;
    }

    @Override
    void writeBack(CachedKey key) throws Exception {
        if (!(key.slot(index) instanceof Cells cells)) {
            return;
        }
        byte[] bytes = cells.bytes();
        byte[] map = null;
        for (int cell : cells.takeChanges()) {
            if (isPresent(cells, cell)) {
                int length = Cell.nameLength(bytes, cell);
                key.noteWrite(Traces.ofName(index, bytes, cell + Cell.HEADER, length));
            }
            if (column != null) {
                map = map != null ? map : address(key);
                byte[] value = isPresent(cells, cell) ? Cell.flaggedValue(bytes, cell) : null;
                cache.writes().write(key, this, Cell.address(map, bytes, cell), value);
            } else if (isPresent(cells, cell)) {
                stored().put(nameIn(bytes, cell), valueIn(bytes, cell));
            } else {
                stored().remove(nameIn(bytes, cell));
            }
        }
    }

    @Override
    void erase(List<byte[]> addresses) {
        column().clear(addresses);
    }

    K nameIn(byte[] bytes, int cell) {
        return names.read(bytes, cell + Cell.HEADER, Cell.nameLength(bytes, cell));
    }

    @Nullable V valueIn(byte[] bytes, int cell) {
        return Cell.isAny(bytes, cell, Cell.NULL)
                ? null
                : values.read(bytes, Cell.valueAt(bytes, cell), Cell.valueLength(bytes, cell));
    }
}
