package dev.weir.runtime.state;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * Refuses a restore if a window has a new reader. Flink would start that one empty, and it would
 * see rows leave that it never saw enter.
 */
public final class StoredReaders {
    private final ListState<List<String>> state;
    private final List<String> readers;

    public StoredReaders(OperatorStateStore store, String window, Set<String> readers)
            throws Exception {
        this.readers = List.copyOf(readers);
        state =
                store.getUnionListState(
                        new ListStateDescriptor<>(
                                "readers", new ListSerializer<>(StringSerializer.INSTANCE)));
        for (List<String> saved : state.get()) {
            Set<String> added = new TreeSet<>(readers);
            saved.forEach(added::remove);
            if (!added.isEmpty()) {
                throw new FlinkRuntimeException(
                        "The saved state belongs to another job: the window "
                                + window
                                + " was saved without "
                                + String.join(" and ", added)
                                + ", which would miss the rows that it already holds. Give what is"
                                + " new a window of its own, or replay the input without the"
                                + " savepoint.");
            }
        }
    }

    public void save() throws Exception {
        state.update(List.of(readers));
    }
}
