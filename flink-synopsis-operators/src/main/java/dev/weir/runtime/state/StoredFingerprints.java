package dev.weir.runtime.state;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;

/**
 * The values that have been counted. Each subtask saves a share, and restores all: otherwise one
 * that starts first could admit a new value before the others have reported theirs.
 */
public final class StoredFingerprints {
    private final String name;

    @SuppressWarnings("NullAway.Init") // Set by restore.
    private ListState<long[]> shares;

    public StoredFingerprints(String name) {
        this.name = name;
    }

    public LongStream restore(OperatorStateStore store) throws Exception {
        shares =
                store.getUnionListState(
                        new ListStateDescriptor<>(name, LongPrimitiveArraySerializer.INSTANCE));
        List<long[]> restored = new ArrayList<>();
        shares.get().forEach(restored::add);
        return restored.stream().flatMapToLong(Arrays::stream);
    }

    public void save(long[] fingerprints) throws Exception {
        shares.update(List.of(fingerprints));
    }
}
