package dev.weir.runtime.cache;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the backend's columns are still owed, by key group. A write to RocksDB searches a skip list,
 * and mostly waits for memory. Writes that are near each other and in order share that path. So the
 * deletes of closed keys, which nobody reads, wait here until their group is written anyway.
 */
final class PendingWrites {
    /** A write, its place in a list, and the headers of its arrays. */
    private static final int BYTES_PER_WRITE = 72;

    private static final int BYTES_PER_ADDRESS = 52;

    private static final Comparator<Write> IN_ORDER =
            (one, other) ->
                    one.state.index != other.state.index
                            ? one.state.index - other.state.index
                            : Arrays.compareUnsigned(one.address, other.address);

    private final Columns columns;
    private final CacheBudget budget;
    private final CachedStates states;
    private final @Nullable Group[] groups;
    private long bytes;

    private static final class Write {
        private final CachedState<?, ?> state;
        private final byte[] address;
        private final byte @Nullable [] value;

        Write(CachedState<?, ?> state, byte[] address, byte @Nullable [] value) {
            this.state = state;
            this.address = address;
            this.value = value;
        }
    }

    private static final class Erased {
        private final byte[] address;
        private final int traces;

        Erased(byte[] address, int traces) {
            this.address = address;
            this.traces = traces;
        }
    }

    private static final class Group {
        /** The keys that lose all their state, before the writes. */
        private final List<Erased> erased = new ArrayList<>();

        private final List<Write> writes = new ArrayList<>();
        private long bytes;
    }

    PendingWrites(Backend backend, CachedStates states, CacheBudget budget) {
        columns = backend.columns();
        this.states = states;
        this.budget = budget;
        groups = new Group[backend.keyGroups()];
    }

    long bytes() {
        return bytes;
    }

    /** Takes a state that has a column. Null deletes the entry. */
    void write(CachedKey key, CachedState<?, ?> state, byte[] address, byte @Nullable [] value) {
        Group group = groupOf(key);
        group.writes.add(new Write(state, address, value));
        key.hasPendingWrites = true;
        added(group, BYTES_PER_WRITE + address.length + (value == null ? 0L : value.length));
    }

    /** Deletes a key from all states, which must have columns. */
    void erase(CachedKey key) {
        flushFor(key);
        Group group = groupOf(key);
        byte[] address = states.all().get(0).address(key);
        group.erased.add(new Erased(address, key.traces));
        added(group, BYTES_PER_ADDRESS + address.length);
    }

    private Group groupOf(CachedKey key) {
        Group group = groups[key.keyGroup];
        if (group == null) {
            group = new Group();
            groups[key.keyGroup] = group;
        }
        return group;
    }

    private void added(Group group, long more) {
        group.bytes += more;
        bytes += more;
        if (bytes > budget.forWrites()) {
            flush();
        }
    }

    /** Must precede a read of a key's columns. */
    void flushFor(CachedKey key) {
        if (key.hasPendingWrites) {
            key.hasPendingWrites = false;
            flush(key.keyGroup);
        }
    }

    void flush(int keyGroup) {
        if (groups[keyGroup] != null) {
            send(keyGroup);
            columns.commit();
        }
    }

    void flush() {
        if (bytes > 0) {
            for (int keyGroup = 0; bytes > 0; keyGroup++) {
                send(keyGroup);
            }
            columns.commit();
        }
    }

    private void send(int keyGroup) {
        Group group = groups[keyGroup];
        if (group == null) {
            return;
        }
        group.erased.sort((one, other) -> Arrays.compareUnsigned(one.address, other.address));
        for (CachedState<?, ?> state : states.all()) {
            List<byte[]> addresses = new ArrayList<>();
            for (Erased key : group.erased) {
                if (Traces.cover(key.traces, Traces.ofState(state.index))) {
                    addresses.add(key.address);
                }
            }
            if (!addresses.isEmpty()) {
                state.erase(addresses);
            }
        }
        // The sort is stable, so the last write to an address stands.
        group.writes.sort(IN_ORDER);
        for (Write write : group.writes) {
            write.state.column().write(write.address, write.value);
        }
        bytes -= group.bytes;
        groups[keyGroup] = null;
    }
}
