package dev.weir.runtime.state;

import dev.weir.core.sliding.Clocks;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;

/**
 * How far the subtasks of a sliding join had come. Flink saves no watermarks, and without them a
 * late row would lose its freed partners unnoticed after a restore.
 */
public final class StoredProgress {
    private static final int SEQUENCE = 0;
    private static final int WATERMARKS = 1;
    private static final int FLOORS = 3;
    private static final int THRESHOLD = 5;

    private final ListState<Tuple> state;
    private final List<Tuple> restored = new ArrayList<>();

    public StoredProgress(OperatorStateStore store) throws Exception {
        state =
                store.getUnionListState(
                        new ListStateDescriptor<>("progress", TupleSerializer.INSTANCE));
        state.get().forEach(restored::add);
    }

    public long greatestSequence() {
        return restored.stream().mapToLong(subtask -> subtask.getLong(SEQUENCE)).max().orElse(0);
    }

    public long leastThreshold() {
        return least(THRESHOLD, Long.MAX_VALUE);
    }

    /** Takes the slowest subtask's, so that no row is called late that was not. */
    public void restore(Clocks clocks) {
        for (int side = 0; side < 2; side++) {
            long watermark = least(WATERMARKS + side, Long.MIN_VALUE);
            // An input that had ended can have rows again, as when a job is restored on new files.
            clocks.raiseWatermark(side, watermark == Long.MAX_VALUE ? Long.MIN_VALUE : watermark);
            clocks.raiseFloor(side, least(FLOORS + side, Long.MIN_VALUE));
        }
    }

    public void save(long sequence, Clocks clocks, long samplingThreshold) throws Exception {
        state.update(
                List.of(
                        Tuple.of(
                                sequence,
                                clocks.watermark(0),
                                clocks.watermark(1),
                                clocks.floor(0),
                                clocks.floor(1),
                                samplingThreshold)));
    }

    private long least(int cell, long ifNone) {
        return restored.stream().mapToLong(subtask -> subtask.getLong(cell)).min().orElse(ifNone);
    }
}
