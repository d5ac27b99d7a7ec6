package dev.weir.runtime.flink;

import dev.weir.runtime.state.RestoredStates;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.table.runtime.operators.rank.AbstractTopNFunction;

/**
 * All that one of Flink's operators holds for a key, data views and caches included.
 *
 * <p>The states are taken from the backend, because operators ask for them in several ways. Weir's
 * own have namespaces, and those of Flink's operators outside windows have none.
 */
public final class WrappedState {
    /** Top-N functions would write an evicted key back from these. */
    private static final List<String> CACHES = List.of("kvRowKeyMap", "kvSortedMap", "kvCache");

    private final Map<?, ?> registered;
    private final List<Map<?, ?>> caches = new ArrayList<>();
    private final Map<String, InternalKvState<?, VoidNamespace, ?>> states = new TreeMap<>();
    private final List<ValueState<?>> cleanupTimes = new ArrayList<>();
    private final LongConsumer cleanupTimers;
    private int seen;

    /** Takes an operator that is open, and the way to delete a timer that its TTL has left. */
    public WrappedState(
            KeyedStateBackend<?> backend, StreamOperator<?> operator, LongConsumer cleanupTimers)
            throws Exception {
        this.cleanupTimers = cleanupTimers;
        for (String name : BackendStates.names(backend)) {
            var restored = BackendStates.describe(backend, name);
            if (restored != null && BackendStates.isCleanupTime(name)) {
                cleanupTimes.add((ValueState<?>) RestoredStates.open(backend, restored));
            }
        }
        registered = (Map<?, ?>) HiddenFields.read(backend, "keyValueStatesByName");
        if (operator instanceof KeyedProcessOperator<?, ?, ?> keyed
                && keyed.getUserFunction() instanceof AbstractTopNFunction topN) {
            Object owner = HiddenFields.find(topN, "helper").orElse(topN);
            for (String name : CACHES) {
                Optional<Object> cache = HiddenFields.find(owner, name);
                if (cache.isPresent()) {
                    caches.add(asMap(cache.get()));
                }
            }
        }
    }

    /** Flink shades Guava under a name that changes with its releases. */
    static Map<?, ?> asMap(Object cache) {
        try {
            Method view = cache.getClass().getMethod("asMap");
            view.setAccessible(true);
            return (Map<?, ?>) view.invoke(cache);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Flink's Top-N has a cache of an unknown kind.", e);
        }
    }

    /** Takes the backend's current key. */
    public void evict(Object key) throws IOException {
        for (ValueState<?> cleanup : cleanupTimes) {
            if (cleanup.value() instanceof Long time) {
                cleanupTimers.accept(time);
            }
        }
        dropCopies(key);
        for (InternalKvState<?, VoidNamespace, ?> state : states().values()) {
            state.setCurrentNamespace(VoidNamespace.INSTANCE);
            state.clear();
        }
    }

    /** Takes a key out of the operator's own caches, and leaves its state. */
    public void dropCopies(Object key) {
        for (Map<?, ?> cache : caches) {
            cache.remove(key);
        }
    }

    public List<String> names() {
        return List.copyOf(states().keySet());
    }

    /** Whether any state has a value for the current key. */
    public boolean holdsKey() throws Exception {
        for (String name : states().keySet()) {
            if (valuesIn(name).iterator().hasNext()) {
                return true;
            }
        }
        return false;
    }

    /** What a value, a list or a map has for the current key. Empty if there is no such state. */
    Iterable<?> valuesIn(String name) throws Exception {
        InternalKvState<?, VoidNamespace, ?> state = states().get(name);
        if (state == null) {
            return List.of();
        }
        state.setCurrentNamespace(VoidNamespace.INSTANCE);
        Object values;
        if (state instanceof ValueState<?> one) {
            values = Stream.ofNullable(one.value()).toList();
        } else {
            values =
                    state instanceof MapState<?, ?> map
                            ? map.values()
                            : ((ListState<?>) state).get();
        }
        return values == null ? List.of() : (Iterable<?>) values;
    }

    @SuppressWarnings("unchecked") // The serializer tells the namespace.
    private Map<String, InternalKvState<?, VoidNamespace, ?>> states() {
        if (seen != registered.size()) {
            seen = registered.size();
            registered.forEach(
                    (name, each) -> {
                        var state = (InternalKvState<?, VoidNamespace, ?>) each;
                        if (state.getNamespaceSerializer() instanceof VoidNamespaceSerializer) {
                            states.put((String) name, state);
                        }
                    });
        }
        return states;
    }
}
