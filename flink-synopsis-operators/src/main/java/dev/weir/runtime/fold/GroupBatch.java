package dev.weir.runtime.fold;

import dev.weir.runtime.cache.CachedKey;
import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.flink.AggregateParts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySection;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Has Flink's generated code accumulate each row at once and in order, but writes a group's
 * accumulators and emits its result only once. So no function needs a {@code merge}, and the state
 * is what it would be row by row.
 */
final class GroupBatch implements Batch {
    private static final int BYTES_PER_GROUP = 300;
    private static final int BYTES_PER_FIELD = 48;

    /** A guess at an accumulator that can be any object, such as a sketch. */
    private static final int BYTES_PER_OBJECT = 2_048;

    private final AggregateParts flinks;
    private final AggsHandleFunction calls;
    private final Consumer<StreamRecord<RowData>> output;
    private final long bytesPerGroup;
    private final boolean growsWithRows;
    private final List<Group> groups = new ArrayList<>();

    /** A group is attached to its key there, which spares a second search for each row. */
    private final @Nullable KeyCache cache;

    /** The first groups. It is filled only for a key that may have a group and not know it. */
    private final Map<RowData, Group> byKey = new HashMap<>();

    private final JoinedRowData change = new JoinedRowData();
    private final StreamRecord<RowData> outgoing = new StreamRecord<>(change);

    /** The group whose accumulators are in the fields of the generated code, and only there. */
    private @Nullable Group loaded;

    private long bytes;
    private long trimsAtStart;

    private static final class Group {
        private final RowData key;
        private @Nullable CachedKey entry;

        /** Null if the group had no rows before the batch. */
        private @Nullable RowData result;

        /** Null while it has no rows. */
        private @Nullable RowData accumulators;

        Group(RowData key) {
            this.key = key;
        }
    }

    GroupBatch(
            AggregateParts flinks,
            @Nullable KeyCache cache,
            Consumer<StreamRecord<RowData>> output) {
        this.cache = cache;
        this.flinks = flinks;
        this.output = output;
        calls = flinks.calls();
        bytesPerGroup =
                BYTES_PER_GROUP
                        + flinks.accumulatorTypes().stream().mapToLong(GroupBatch::bytesOf).sum();
        growsWithRows =
                !flinks.accumulatorTypes().stream().allMatch(BinaryRowData::isInFixedLengthPart);
    }

    private static long bytesOf(LogicalType type) {
        return type.is(LogicalTypeFamily.PREDEFINED) && !type.is(LogicalTypeFamily.BINARY_STRING)
                ? BYTES_PER_FIELD
                : BYTES_PER_OBJECT;
    }

    private static int bytesOf(@Nullable RowData row) {
        return row instanceof BinarySection binary ? binary.getSizeInBytes() : 0;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void add(int input, RowData key, RowData row) throws Exception {
        Group group = cache == null ? search(key) : attachedTo(key, cache);
        if (group != loaded) {
            load(group);
        }
        if (RowDataUtil.isAccumulateMsg(row)) {
            if (group.accumulators == null) {
                group.accumulators = calls.createAccumulators();
                calls.setAccumulators(group.accumulators);
            }
            calls.accumulate(row);
            bytes += growsWithRows ? bytesOf(row) : 0;
        } else if (group.accumulators != null) {
            calls.retract(row);
            if (flinks.counter().recordCountIsZero(calls.getAccumulators())) {
                calls.cleanup();
                group.accumulators = null;
            }
        }
    }

    private Group attachedTo(RowData key, KeyCache keys) throws Exception {
        CachedKey entry = keys.current();
        if (entry.attachment() instanceof Group known) {
            return known;
        }
        trimsAtStart = groups.isEmpty() ? keys.trims() : trimsAtStart;
        Group group = keys.trims() == trimsAtStart ? start(key) : search(key);
        group.entry = entry;
        keys.attach(group, 0);
        return group;
    }

    private Group search(RowData key) throws Exception {
        if (loaded != null && loaded.key.equals(key)) {
            return loaded;
        }
        while (byKey.size() < groups.size()) {
            Group next = groups.get(byKey.size());
            byKey.put(next.key, next);
        }
        Group group = byKey.get(key);
        return group != null ? group : start(key);
    }

    private Group start(RowData key) throws Exception {
        Group group = new Group(key);
        group.accumulators = flinks.state().value();
        groups.add(group);
        // The result can be as large as the accumulators.
        bytes += bytesPerGroup + bytesOf(key) + 2L * bytesOf(group.accumulators);
        load(group);
        if (group.accumulators != null) {
            group.result = calls.getValue();
        }
        return group;
    }

    private void load(Group group) throws Exception {
        unload();
        if (group.accumulators != null) {
            calls.setAccumulators(group.accumulators);
        }
        loaded = group;
    }

    private void unload() throws Exception {
        if (loaded != null && loaded.accumulators != null) {
            loaded.accumulators = calls.getAccumulators();
        }
        loaded = null;
    }

    @Override
    public int size() {
        return groups.size();
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public void drain(Folding.Keys keys) throws Exception {
        unload();
        for (Group group : groups) {
            if (cache == null) {
                keys.select(group.key);
            } else {
                cache.select(Objects.requireNonNull(group.entry));
                cache.attach(null, 0);
            }
            settle(group);
        }
        groups.clear();
        byKey.clear();
        bytes = 0;
    }

    private void settle(Group group) throws Exception {
        RowData before = group.result;
        if (group.accumulators == null) {
            if (before != null) {
                flinks.state().clear();
                emit(RowKind.DELETE, group, before);
            }
            return;
        }
        calls.setAccumulators(group.accumulators);
        RowData after = calls.getValue();
        // A function can change its accumulator while it gives a result.
        flinks.state().update(calls.getAccumulators());
        if (before == null) {
            emit(RowKind.INSERT, group, after);
        } else if (!flinks.results().equals(before, after)) {
            if (flinks.emitsUpdateBefore()) {
                emit(RowKind.UPDATE_BEFORE, group, before);
            }
            emit(RowKind.UPDATE_AFTER, group, after);
        }
    }

    private void emit(RowKind kind, Group group, RowData result) {
        change.replace(group.key, result).setRowKind(kind);
        outgoing.eraseTimestamp();
        output.accept(outgoing.replace(change));
    }
}
