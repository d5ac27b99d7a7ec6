package dev.weir.runtime.state;

import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/**
 * The last instant that has been answered. Flink saves no watermarks, so without it a late row
 * could change the past after a restore. It is saved by key group, because an unaligned checkpoint
 * finds the subtasks at different instants.
 */
public final class ClosedInstants {
    private static final int FIRST_GROUP = 0;
    private static final int LAST_GROUP = 1;
    private static final int INSTANT = 2;

    private final ListState<Tuple> state;
    private final KeyGroupRange own;
    private final long[] restored;
    private final long greatestRestored;
    private long closed = Long.MIN_VALUE;

    public ClosedInstants(OperatorStateStore store, TaskInfo task) throws Exception {
        state =
                store.getUnionListState(
                        new ListStateDescriptor<>("closed", TupleSerializer.INSTANCE));
        restored = new long[task.getMaxNumberOfParallelSubtasks()];
        own =
                KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
                        restored.length,
                        task.getNumberOfParallelSubtasks(),
                        task.getIndexOfThisSubtask());
        Arrays.fill(restored, Long.MIN_VALUE);
        for (Tuple run : state.get()) {
            int first = (int) run.getLong(FIRST_GROUP);
            Arrays.fill(restored, first, (int) run.getLong(LAST_GROUP) + 1, run.getLong(INSTANT));
        }
        greatestRestored = Arrays.stream(restored).max().orElseThrow();
    }

    public void closeThrough(long instant) {
        closed = Math.max(closed, instant);
    }

    public long of(Object key) {
        return closed >= greatestRestored
                ? closed
                : ofGroup(KeyGroupRangeAssignment.assignToKeyGroup(key, restored.length));
    }

    public void save() throws Exception {
        List<Tuple> runs = new ArrayList<>();
        int first = own.getStartKeyGroup();
        for (int group : own) {
            if (group == own.getEndKeyGroup() || ofGroup(group + 1) != ofGroup(group)) {
                runs.add(Tuple.of(first, group, ofGroup(group)));
                first = group + 1;
            }
        }
        state.update(runs);
    }

    private long ofGroup(int group) {
        return Math.max(closed, restored[group]);
    }
}
