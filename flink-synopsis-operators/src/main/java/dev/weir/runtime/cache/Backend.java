package dev.weir.runtime.cache;

import java.util.Collection;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.table.data.RowData;

/**
 * A keyed state backend, and what Flink's interface does not tell about it.
 *
 * @param holdsBytes whether it serializes on every access, so that a cache must share no objects
 * @param openStates a live view of the states that the operator has asked for
 */
public record Backend(
        KeyedStateBackend<RowData> keyed,
        InternalKeyContext<RowData> context,
        boolean holdsBytes,
        Columns columns,
        Collection<?> openStates) {

    int keyGroups() {
        return context.getNumberOfKeyGroups();
    }

    /** Weir's own states have namespaces, and are none of a cache's business. */
    boolean hasUncachedState() {
        return openStates.stream()
                .filter(state -> !(state instanceof CachedState))
                .map(state -> ((InternalKvState<?, ?, ?>) state).getNamespaceSerializer())
                .anyMatch(VoidNamespaceSerializer.class::isInstance);
    }
}
