package dev.weir.runtime.state;

import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;

/**
 * The samples by which the subtasks of a sliding join estimate their loss. Every subtask reads them
 * all, and takes the rows of its key groups. Format 1 has none.
 */
public final class StoredSamples {
    /** Over all subtasks. */
    public static final long MAX_BYTES = 8 << 20;

    /** Rows have been given up, and nobody knows which. */
    private static final Tuple UNKNOWN = Tuple.of(0);

    private final ListState<Tuple> state;

    public StoredSamples(OperatorStateStore store) throws Exception {
        state =
                store.getUnionListState(
                        new ListStateDescriptor<>("loss-samples", TupleSerializer.INSTANCE));
    }

    public boolean hasUnknown() throws Exception {
        for (Tuple saved : state.get()) {
            if (saved.equals(UNKNOWN)) {
                return true;
            }
        }
        return false;
    }

    /** Returns the restored samples, and frees them. */
    public List<Tuple> take() throws Exception {
        List<Tuple> samples = new ArrayList<>();
        state.get().forEach(samples::add);
        samples.removeIf(UNKNOWN::equals);
        state.clear();
        return samples;
    }

    public void save(Tuple sample) throws Exception {
        state.update(List.of(sample));
    }

    public void saveUnknown() throws Exception {
        save(UNKNOWN);
    }
}
