package dev.weir.runtime.cache;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.RunnableWithException;

/** The states that a cache stands in for. */
public final class CachedStates {
    private final KeyCache cache;
    private final Backend backend;
    private final List<CachedState<?, ?>> states = new ArrayList<>();
    private int statesSeen;
    private boolean areAll;
    private boolean needsCurrentKey;

    CachedStates(KeyCache cache, Backend backend) {
        this.cache = cache;
        this.backend = backend;
    }

    /** Takes a value state of the backend that has no namespaces, and which nobody else uses. */
    @SuppressWarnings("unchecked") // The serializer tells the type.
    public <V> ValueState<V> valueOver(State state, TypeSerializer<V> values) {
        var one = (InternalValueState<RowData, VoidNamespace, V>) state;
        return backend.holdsBytes()
                ? new BytesValueState<>(cache, one, values)
                : new HeapValueState<>(cache, one);
    }

    /** The same for a map. */
    @SuppressWarnings("unchecked") // The serializer tells the types.
    public <K, V> MapState<K, V> mapOver(State state, MapSerializer<K, V> entries) {
        var map = (InternalMapState<RowData, VoidNamespace, K, V>) state;
        return backend.holdsBytes()
                ? new BytesMapState<>(cache, map, entries)
                : new HeapMapState<>(cache, map);
    }

    /** Returns the index of its slots. */
    int register(CachedState<?, ?> state) {
        states.add(state);
        needsCurrentKey |= state.column == null;
        return states.size() - 1;
    }

    List<CachedState<?, ?>> all() {
        return states;
    }

    boolean haveColumns() {
        return !needsCurrentKey;
    }

    Columns columns() {
        return backend.columns();
    }

    /** Whether the operator has no other state. */
    boolean areAll() {
        if (statesSeen != backend.openStates().size()) {
            statesSeen = backend.openStates().size();
            // One of Weir's own operators has nothing here.
            areAll = !states.isEmpty() && !backend.hasUncachedState();
        }
        return areAll;
    }

    void writeBack(CachedKey key) {
        if (needsCurrentKey) {
            under(key, () -> writeSlots(key));
        } else {
            writeSlots(key);
        }
    }

    private void writeSlots(CachedKey key) {
        try {
            for (int i = 0; i < states.size(); i++) {
                if (key.slot(i) != null) {
                    states.get(i).writeBack(key);
                }
            }
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        }
    }

    /** Acts with another current key. */
    @SuppressWarnings("ReferenceEquality")
    void under(CachedKey key, RunnableWithException action) {
        RowData before = backend.context().getCurrentKey();
        int groupBefore = backend.context().getCurrentKeyGroupIndex();
        if (key.key != before) {
            backend.keyed().setCurrentKeyAndKeyGroup(key.key, key.keyGroup);
        }
        try {
            action.run();
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        }
        if (key.key != before && before != null) {
            backend.keyed().setCurrentKeyAndKeyGroup(before, groupBefore);
        }
    }
}
