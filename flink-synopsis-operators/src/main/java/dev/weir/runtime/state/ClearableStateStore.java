package dev.weir.runtime.state;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.SerializerFactory;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.DefaultKeyedStateStore;
import org.apache.flink.runtime.state.KeyedStateBackend;

/**
 * Notes each keyed state that a function asks for, the views of its accumulators included, so that
 * all of a key's can be cleared.
 */
public final class ClearableStateStore extends DefaultKeyedStateStore {
    private final List<State> states = new ArrayList<>();

    public ClearableStateStore(KeyedStateBackend<?> backend, SerializerFactory serializers) {
        super(backend, serializers);
    }

    @Override
    protected <S extends State> S getPartitionedState(StateDescriptor<S, ?> descriptor)
            throws Exception {
        S state = super.getPartitionedState(descriptor);
        if (!states.contains(state)) {
            states.add(state);
        }
        return state;
    }

    public void clearCurrentKey() {
        states.forEach(State::clear);
    }
}
