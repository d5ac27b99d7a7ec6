package dev.weir.runtime.cache;

import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Stands in for one of a backend's states, and has a slot in each cached key. */
abstract class CachedState<V, S extends InternalKvState<RowData, VoidNamespace, V>>
        implements InternalKvState<RowData, VoidNamespace, V> {
    final KeyCache cache;
    final int index;

    /** Null if the state must be written through its own methods. */
    final Columns.@Nullable Column column;

    private final S stored;

    CachedState(KeyCache cache, S stored) {
        this.cache = cache;
        this.stored = stored;

        column = cache.states().columns().columnOf(stored);
        index = cache.states().register(this);
    }

    /** The backend's state, with all that its column is owed of the current key. */
    final S stored() {
        if (column != null) {
            cache.writes().flush(cache.keyGroup());
        }
        return stored;
    }

    /** Only for a state that has one. */
    final Columns.Column column() {
        return Objects.requireNonNull(column);
    }

    /** It is the same in all columns. */
    final byte[] address(CachedKey key) {
        return column().addressOf(key);
    }

    /** Deletes from its column all that some keys have there. */
    void erase(List<byte[]> addresses) {
        addresses.forEach(address -> column().write(address, null));
    }

    /** Takes a key that has a slot. Without a column, it must be the backend's current key. */
    abstract void writeBack(CachedKey key) throws Exception;

    @Override
    public TypeSerializer<RowData> getKeySerializer() {
        return stored.getKeySerializer();
    }

    @Override
    public TypeSerializer<VoidNamespace> getNamespaceSerializer() {
        return stored.getNamespaceSerializer();
    }

    @Override
    public TypeSerializer<V> getValueSerializer() {
        return stored.getValueSerializer();
    }

    /** There is only one, and the backend's state has it. */
    @Override
    public void setCurrentNamespace(VoidNamespace namespace) {}

    @Override
    public byte[] getSerializedValue(
            byte[] keyAndNamespace,
            TypeSerializer<RowData> keys,
            TypeSerializer<VoidNamespace> namespaces,
            TypeSerializer<V> values) {
        throw new UnsupportedOperationException("The state of SQL operators is not queryable.");
    }

    @Override
    public StateIncrementalVisitor<RowData, VoidNamespace, V> getStateIncrementalVisitor(int size) {
        throw new UnsupportedOperationException("State that expires is not cached.");
    }
}
