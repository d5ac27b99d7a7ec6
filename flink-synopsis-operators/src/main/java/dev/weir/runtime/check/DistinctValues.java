package dev.weir.runtime.check;

import dev.weir.core.value.Value;
import dev.weir.runtime.state.StoredFingerprints;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.jspecify.annotations.Nullable;

/**
 * Admits the first values of a field, up to a limit that holds for all subtasks together.
 *
 * <p>The subtasks meet in a global aggregate of the job manager, so the operator keeps its
 * parallelism. Only a value that is new to a subtask goes there: in batches while the limit is far,
 * and singly when it is near. Once the limit is reached, each subtask gets all values, and asks no
 * more.
 */
final class DistinctValues {
    private static final int BATCHES = 1_000;

    private final String name;
    private final int limit;
    private final StoredFingerprints stored;
    private final Fingerprints own = new Fingerprints();
    private final Fingerprints restored = new Fingerprints();
    private final List<Long> unreported = new ArrayList<>();
    private @Nullable GlobalAggregateManager others;
    private String aggregate = "";
    private int parallelism = 1;
    private int subtask;
    private int knownTotal;

    /** The values of all subtasks, once there is room for no more. */
    private @Nullable Fingerprints all;

    /** Values that this subtask let through in a batch, and for which there was no room. */
    private int excess;

    DistinctValues(String name, int limit) {
        this.name = name;
        this.limit = limit;
        this.stored = new StoredFingerprints(name);
    }

    void restore(AbstractStreamOperator<?> operator) throws Exception {
        stored.restore(operator.getOperatorStateBackend()).forEach(own::add);
        parallelism = operator.getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
        if (parallelism > 1) {
            subtask = operator.getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
            own.stream().forEach(restored::add);
            others = operator.getRuntimeContext().getGlobalAggregateManager();
            aggregate = operator.getOperatorID() + "/" + name;
            own.stream().forEach(unreported::add);
            report(others);
            // What a wider declaration once admitted is no violation now.
            excess = 0;
        }
    }

    boolean admits(Value value) throws IOException {
        long fingerprint = Fingerprints.of(value);
        if (own.contains(fingerprint)) {
            return true;
        }
        boolean hasRoom = others == null ? own.size() < limit : hasRoomFor(fingerprint, others);
        if (hasRoom) {
            own.add(fingerprint);
        }
        return hasRoom;
    }

    /** How many values too many have been admitted since the last call. */
    int settle() throws IOException {
        if (others != null && !unreported.isEmpty()) {
            report(others);
        }
        int found = excess;
        excess = 0;
        return found;
    }

    void save() throws Exception {
        // Every subtask has the restored values, so one saves each.
        stored.save(
                own.stream()
                        .filter(
                                value ->
                                        !restored.contains(value)
                                                || Math.floorMod(value, parallelism) == subtask)
                        .toArray());
    }

    private boolean hasRoomFor(long fingerprint, GlobalAggregateManager manager)
            throws IOException {
        if (all != null) {
            return all.contains(fingerprint);
        }
        unreported.add(fingerprint);
        int batch = limit / BATCHES;
        if (unreported.size() < batch && knownTotal + (long) batch * parallelism < limit) {
            return true;
        }
        report(manager);
        boolean hasRoom = all == null || all.contains(fingerprint);
        excess -= hasRoom ? 0 : 1;
        return hasRoom;
    }

    private void report(GlobalAggregateManager manager) throws IOException {
        long[] values = unreported.stream().mapToLong(Long::longValue).toArray();
        long[] answer = manager.updateGlobalAggregate(aggregate, values, new Union(limit));
        knownTotal = (int) answer[0];
        if (knownTotal >= limit) {
            Fingerprints admitted = new Fingerprints();
            for (int i = 1; i < answer.length; i++) {
                admitted.add(answer[i]);
            }
            all = admitted;
            excess += (int) unreported.stream().filter(value -> !admitted.contains(value)).count();
        }
        unreported.clear();
    }

    /** Answers with the number of values, and after it, once the limit is reached, the values. */
    private record Union(int limit) implements AggregateFunction<long[], Fingerprints, long[]> {
        @Override
        public Fingerprints createAccumulator() {
            return new Fingerprints();
        }

        @Override
        public Fingerprints add(long[] values, Fingerprints union) {
            for (int i = 0; i < values.length && union.size() < limit; i++) {
                union.add(values[i]);
            }
            return union;
        }

        @Override
        public long[] getResult(Fingerprints union) {
            LongStream values = union.size() < limit ? LongStream.empty() : union.stream();
            return LongStream.concat(LongStream.of(union.size()), values).toArray();
        }

        @Override
        public Fingerprints merge(Fingerprints first, Fingerprints second) {
            return add(second.stream().toArray(), first);
        }
    }
}
