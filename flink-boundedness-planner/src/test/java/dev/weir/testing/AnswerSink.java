package dev.weir.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.types.Row;

/**
 * Collects a changelog exactly once, in one subtask. Flink's collect sink would do, but it takes
 * the TaskManager down if it is cancelled before it has opened.
 */
final class AnswerSink extends RichMapFunction<Row, Boolean> implements CheckpointedFunction {
    private static final Map<UUID, List<Row>> CHANGES = new ConcurrentHashMap<>();

    private final UUID id = UUID.randomUUID();
    private transient ListState<Integer> committed;
    private transient List<Row> changes;

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        committed =
                context.getOperatorStateStore()
                        .getListState(new ListStateDescriptor<>("committed", Types.INT));
        int count = context.isRestored() ? committed.get().iterator().next() : 0;
        changes = new ArrayList<>(CHANGES.getOrDefault(id, List.of()).subList(0, count));
        CHANGES.put(id, changes);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        committed.update(List.of(changes.size()));
    }

    @Override
    public Boolean map(Row change) {
        return changes.add(Row.copy(change));
    }

    List<Row> changes() {
        return List.copyOf(CHANGES.getOrDefault(id, List.of()));
    }

    void discard() {
        CHANGES.remove(id);
    }

    Answer answer() {
        Answer answer = new Answer();
        CHANGES.remove(id).forEach(answer::apply);
        return answer;
    }
}
