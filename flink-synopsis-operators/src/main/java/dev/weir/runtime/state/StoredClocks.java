package dev.weir.runtime.state;

import dev.weir.core.time.Frontier;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.runtime.state.KeyGroupRange;

/**
 * Saves an operator's {@link Frontier}s. Each tuple is a run of key groups: its first, its last,
 * and then what each frontier has evicted and passed.
 */
public final class StoredClocks {
    private static final int FIRST_GROUP = 0;
    private static final int LAST_GROUP = 1;
    private static final int POINTS = 2;

    private final ListState<Tuple> state;
    private final KeyGroupRange range;
    private final List<Frontier> frontiers;

    private boolean isRestored;

    /** Format 1 has a single point for each run. */
    private final long[] format1;

    /** Restores the frontiers, which have a group for each one in the range. */
    public StoredClocks(
            OperatorStateStore store, String name, KeyGroupRange range, List<Frontier> frontiers)
            throws Exception {
        this.range = range;
        this.frontiers = frontiers;
        state = store.getUnionListState(new ListStateDescriptor<>(name, TupleSerializer.INSTANCE));
        format1 = new long[range.getNumberOfKeyGroups()];
        Arrays.fill(format1, Long.MIN_VALUE);
        for (Tuple run : state.get()) {
            isRestored = true;
            int first = (int) Math.max(run.getLong(FIRST_GROUP), range.getStartKeyGroup());
            int last = (int) Math.min(run.getLong(LAST_GROUP), range.getEndKeyGroup());
            for (int group = first; group <= last; group++) {
                restore(group - range.getStartKeyGroup(), run);
            }
        }
    }

    private void restore(int group, Tuple run) {
        if (run.size() == POINTS + 1) {
            format1[group] = run.getLong(POINTS);
            return;
        }
        for (int i = 0; i < frontiers.size(); i++) {
            frontiers
                    .get(i)
                    .restore(group, run.getLong(POINTS + 2 * i), run.getLong(POINTS + 2 * i + 1));
        }
    }

    public boolean isRestored() {
        return isRestored;
    }

    /** The one point that format 1 saved for a group, or the least long. */
    public long inFormat1(int group) {
        return format1[group];
    }

    /** Without what has been passed, no row after the restore is late by the old watermark. */
    public void save(boolean withPassed) throws Exception {
        List<Tuple> runs = new ArrayList<>();
        Tuple previous = Tuple.EMPTY;
        for (int group : range) {
            Tuple points = pointsOf(group - range.getStartKeyGroup(), withPassed);
            if (!points.equals(previous)) {
                runs.add(points.copy());
                runs.get(runs.size() - 1).set(FIRST_GROUP, group);
            }
            runs.get(runs.size() - 1).set(LAST_GROUP, group);
            previous = points;
        }
        state.update(runs);
    }

    private Tuple pointsOf(int group, boolean withPassed) {
        Tuple points = new Tuple(POINTS + 2 * frontiers.size());
        for (int i = 0; i < frontiers.size(); i++) {
            Frontier frontier = frontiers.get(i);
            points.set(POINTS + 2 * i, frontier.evictedIn(group));
            points.set(POINTS + 2 * i + 1, withPassed ? frontier.passedIn(group) : Long.MIN_VALUE);
        }
        return points;
    }
}
