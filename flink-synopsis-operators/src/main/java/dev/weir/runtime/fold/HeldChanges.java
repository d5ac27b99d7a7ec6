package dev.weir.runtime.fold;

import dev.weir.runtime.cache.CachedKey;
import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.wrapper.Wrapped;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The changes of one input that wait for a closing operator. Some are dropped, but none overtakes
 * another, whatever their keys. So a row that moves still leaves one key before it enters the next.
 */
final class HeldChanges {
    /** A binary row without its bytes, its change, and a place in a hash table. */
    private static final int BYTES_PER_CHANGE = 220;

    private final KeyCache cache;
    private final Wrapped operator;
    private final int input;
    private final RowDataSerializer rows;
    private final List<Change> changes = new ArrayList<>();
    private final StreamRecord<RowData> incoming = new StreamRecord<>(null);
    private int size;
    private long bytes;

    /** Its row is an insert while it waits, so that rows of any kinds can be compared. */
    static final class Change {
        private final CachedKey key;
        RowKind kind;

        /** Null once it is dropped. */
        @Nullable BinaryRowData row;

        /** The change of the same stored row that waits before it. */
        @Nullable Change previous;

        private Change(CachedKey key, RowKind kind, BinaryRowData row) {
            this.key = key;
            this.kind = kind;
            this.row = row;
        }

        boolean adds() {
            return kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER;
        }
    }

    HeldChanges(KeyCache cache, Wrapped operator, int input, RowDataSerializer rows) {
        this.cache = cache;
        this.operator = operator;
        this.input = input;
        this.rows = rows;
    }

    /** A row from a shuffle is not reused. Flink's own operators store it as it is, too. */
    BinaryRowData keep(RowData row) {
        BinaryRowData own = row instanceof BinaryRowData sent ? sent : rows.toBinaryRow(row).copy();
        own.setRowKind(RowKind.INSERT);
        return own;
    }

    /** Takes a row of the current key from {@link #keep}. */
    Change add(RowKind kind, BinaryRowData row) {
        Change change = new Change(cache.current(), kind, row);
        changes.add(change);
        size++;
        bytes += BYTES_PER_CHANGE + row.getSizeInBytes();
        return change;
    }

    /** Does nothing to one that has been dropped or passed on. */
    void drop(Change change) {
        release(change);
        while (!changes.isEmpty() && changes.get(changes.size() - 1).row == null) {
            changes.remove(changes.size() - 1);
        }
    }

    boolean isLast(Change change) {
        return changes.get(changes.size() - 1).equals(change);
    }

    private void release(Change change) {
        if (change.row != null) {
            size--;
            bytes -= BYTES_PER_CHANGE + change.row.getSizeInBytes();
            change.row = null;
        }
    }

    /** A change that is spared is also spared to the shuffles and operators that follow. */
    static boolean paysToSpare(int spared, int rows) {
        return 16L * spared >= rows;
    }

    int size() {
        return size;
    }

    long bytes() {
        return bytes;
    }

    void drain() throws Exception {
        for (Change change : changes) {
            BinaryRowData row = change.row;
            if (row != null) {
                release(change);
                row.setRowKind(change.kind);
                cache.select(change.key);
                cache.attach(null, 0);
                operator.processSelected(input, incoming.replace(row));
            }
        }
        changes.clear();
    }
}
