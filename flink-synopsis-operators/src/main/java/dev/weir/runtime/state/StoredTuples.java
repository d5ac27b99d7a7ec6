package dev.weir.runtime.state;

import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;

/** A list of tuples that an operator keeps on the heap, and saves at each checkpoint. */
public final class StoredTuples {
    private final ListState<Tuple> state;

    private StoredTuples(ListState<Tuple> state) {
        this.state = state;
    }

    /** Each subtask restores its own, unless the parallelism has changed. */
    public static StoredTuples ofEach(OperatorStateStore store, String name) throws Exception {
        return new StoredTuples(store.getListState(descriptor(name)));
    }

    /** Every subtask restores what all have saved. */
    public static StoredTuples ofAll(OperatorStateStore store, String name) throws Exception {
        return new StoredTuples(store.getUnionListState(descriptor(name)));
    }

    private static ListStateDescriptor<Tuple> descriptor(String name) {
        return new ListStateDescriptor<>(name, TupleSerializer.INSTANCE);
    }

    public List<Tuple> restored() throws Exception {
        List<Tuple> tuples = new ArrayList<>();
        state.get().forEach(tuples::add);
        return tuples;
    }

    /**
     * The least of the watermarks in one cell of the tuples. An input that had ended does not
     * count, as it can have rows again when a job is restored on new files.
     */
    public long restoredWatermark(int cell) throws Exception {
        return restored().stream()
                .mapToLong(tuple -> tuple.getLong(cell))
                .filter(watermark -> watermark != Long.MAX_VALUE)
                .min()
                .orElse(Long.MIN_VALUE);
    }

    public void save(List<Tuple> tuples) throws Exception {
        state.update(tuples);
    }
}
