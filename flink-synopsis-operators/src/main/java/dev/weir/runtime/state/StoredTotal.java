package dev.weir.runtime.state;

import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.base.LongSerializer;

/**
 * A count for a metric that survives a restore. After rescaling, its sum over the subtasks is still
 * right, although the shares of single subtasks are not.
 */
public final class StoredTotal {
    private final String name;
    private long restored;

    @SuppressWarnings("NullAway.Init") // Set by restore.
    private ListState<Long> shares;

    public StoredTotal(String name) {
        this.name = name;
    }

    public void restore(OperatorStateStore store) throws Exception {
        shares = store.getListState(new ListStateDescriptor<>(name, LongSerializer.INSTANCE));
        shares.get().forEach(share -> restored += share);
    }

    public long restored() {
        return restored;
    }

    public void save(long count) throws Exception {
        shares.update(List.of(count));
    }
}
