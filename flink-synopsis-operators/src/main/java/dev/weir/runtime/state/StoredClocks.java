package dev.weir.runtime.state;

import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.runtime.state.KeyGroupRange;

/**
 * How far the clock that closes groups had come, for each key group. Flink saves no watermarks, and
 * without this a closed group could start again after a restore. Subtasks can be at different
 * times, so neither their least nor their greatest would do.
 */
public final class StoredClocks {
    private final ListState<Tuple> state;
    private final KeyGroupRange range;
    private final long[] restored;

    public StoredClocks(OperatorStateStore store, KeyGroupRange range) throws Exception {
        this.range = range;
        state =
                store.getUnionListState(
                        new ListStateDescriptor<>("clocks", TupleSerializer.INSTANCE));
        restored = new long[range.getNumberOfKeyGroups()];
        Arrays.fill(restored, Long.MIN_VALUE);
        for (Tuple run : state.get()) {
            long last = Math.min(run.getLong(1), range.getEndKeyGroup());
            for (int group = (int) Math.max(run.getLong(0), range.getStartKeyGroup());
                    group <= last;
                    group++) {
                restored[group - range.getStartKeyGroup()] = run.getLong(2);
            }
        }
    }

    public long restored(int keyGroup) {
        return restored[keyGroup - range.getStartKeyGroup()];
    }

    /** Writes the first and last key group and the time of each run of equal times. */
    public void save(long clock) throws Exception {
        List<Tuple> runs = new ArrayList<>();
        int first = range.getStartKeyGroup();
        for (int group = first; group <= range.getEndKeyGroup(); group++) {
            long time = Math.max(clock, restored(group));
            if (group == range.getEndKeyGroup() || time != Math.max(clock, restored(group + 1))) {
                runs.add(Tuple.of(first, group, time));
                first = group + 1;
            }
        }
        state.update(runs);
    }
}
