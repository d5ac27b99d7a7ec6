package dev.weir.runtime.cache;

import static dev.weir.runtime.cache.Cell.ABSENT;
import static dev.weir.runtime.cache.Cell.DIRTY;
import static dev.weir.runtime.cache.Cell.STORED;

import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRawValueData;
import org.apache.flink.table.runtime.dataview.StateDataView;
import org.jspecify.annotations.Nullable;

/**
 * Caches a value of a backend such as RocksDB. It holds bytes, as that does, so nothing is shared
 * with a function that reuses what it writes or changes what it reads, and its size is known. The
 * first byte has the flags of a {@link Cell}, and counts updates.
 *
 * <p>Accumulators that are updated often stay objects, as on the heap backend, if their size is
 * fixed. For a key that is rarely used, one array is faster: it is one miss in the processor's
 * cache. A sketch is too large to copy for each row, so a row with one is always an object.
 */
final class BytesValueState<V> extends CachedState<V, InternalValueState<RowData, VoidNamespace, V>>
        implements InternalValueState<RowData, VoidNamespace, V> {
    private static final int BYTES_PER_ARRAY = 20;
    private static final int BYTES_PER_HOT_ROW = 64;
    private static final int BYTES_PER_HOT_FIELD = 64;

    private static final int ONE_UPDATE = 8;
    private static final int UPDATES = 15 * ONE_UPDATE;

    private final Codec<V> codec;

    /** All values of a state are alike, so the first without a sketch ends the search. */
    private boolean mayHoldSketches = true;

    private static final class Hot {
        private GenericRowData row;
        private int flags;
        private long sketchBytes;

        Hot(GenericRowData row) {
            this.row = row;
        }
    }

    BytesValueState(
            KeyCache cache,
            InternalValueState<RowData, VoidNamespace, V> stored,
            TypeSerializer<V> values) {
        super(cache, stored);
        // A restore can have reconfigured the serializer of the bytes in the backend.
        codec = new Codec<>(column == null ? values : getValueSerializer());
    }

    @Override
    public @Nullable V value() throws IOException {
        CachedKey key = cache.current();
        Object slot = key.slot(index);
        if (slot != null || key.lacks(index)) {
            return valueIn(slot);
        }
        if (column == null) {
            V value = stored().value();
            set(key, value, value == null ? 0 : STORED);
            return value;
        }
        // A value without a slot has no pending write.
        byte[] stored = column.get(address(key));
        if (stored == null) {
            set(key, null, 0);
            return null;
        }
        byte[] bytes = new byte[1 + stored.length];
        bytes[0] = STORED;
        System.arraycopy(stored, 0, bytes, 1, stored.length);
        return valueIn(replace(key, bytes));
    }

    @Override
    public void update(@Nullable V value) throws IOException {
        if (value == null) {
            clear();
            return;
        }
        CachedKey key = cache.current();
        int before = flagsOf(key);
        boolean isHot = (before & UPDATES) == UPDATES;
        int flags = (before & (STORED | UPDATES)) + (isHot ? 0 : ONE_UPDATE) + DIRTY;
        long sketchBytes = mayHoldSketches ? SketchRows.weightOf(value) : 0;
        mayHoldSketches = sketchBytes > 0;
        if (value instanceof GenericRowData row
                && (mayHoldSketches || (isHot && hasFixedSize(row)))) {
            Hot hot = key.slot(index) instanceof Hot own ? own : replace(key, new Hot(row));
            hot.row = row;
            hot.flags = flags;
            if (mayHoldSketches) {
                long growth = sketchBytes - hot.sketchBytes;
                hot.sketchBytes = sketchBytes;
                cache.resize(key, growth);
            }
        } else {
            set(key, value, flags);
        }
        cache.changed(key);
    }

    private static boolean hasFixedSize(GenericRowData row) {
        for (int i = 0; i < row.getArity(); i++) {
            Object field = row.getField(i);
            if (!(field == null
                    || field instanceof Number
                    || field instanceof Boolean
                    || field instanceof DecimalData
                    || field instanceof TimestampData
                    || (field instanceof BinaryRawValueData<?> raw
                            && raw.getJavaObject() instanceof StateDataView))) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void clear() {
        CachedKey key = cache.current();
        if ((flagsOf(key) & STORED) != 0) {
            replace(key, new byte[] {ABSENT | STORED | DIRTY});
            cache.changed(key);
        } else if (key.slot(index) != null) {
            replace(key, new byte[] {ABSENT});
        }
    }

    private int flagsOf(CachedKey key) {
        Object slot = key.slot(index);
        if (slot == null) {
            return key.lacks(index) ? 0 : STORED;
        }
        return slot instanceof byte[] bytes ? bytes[0] : ((Hot) slot).flags;
    }

    @SuppressWarnings("unchecked") // It was given as one.
    private @Nullable V valueIn(@Nullable Object slot) {
        if (slot instanceof byte[] bytes) {
            return Cell.isAny(bytes, 0, ABSENT) ? null : codec.read(bytes, 1, bytes.length - 1);
        }
        return slot == null ? null : (V) ((Hot) slot).row;
    }

    private void set(CachedKey key, @Nullable V value, int flags) throws IOException {
        if (value == null) {
            replace(key, new byte[] {(byte) (flags | ABSENT)});
            return;
        }
        DataOutputSerializer out = codec.write(value);
        int length = 1 + out.length();
        byte[] spare = key.slot(index) instanceof byte[] old && old.length == length ? old : null;
        byte[] bytes = spare != null ? spare : new byte[length];
        bytes[0] = (byte) flags;
        System.arraycopy(out.getSharedBuffer(), 0, bytes, 1, length - 1);
        if (spare == null) {
            replace(key, bytes);
        }
    }

    private <S> S replace(CachedKey key, S slot) {
        long growth = weightOf(slot) - weightOf(key.slot(index));
        key.setSlot(index, slot);
        cache.resize(key, growth);
        return slot;
    }

    static long weightOf(@Nullable Object slot) {
        if (slot instanceof Hot hot) {
            return BYTES_PER_HOT_ROW
                    + (long) BYTES_PER_HOT_FIELD * hot.row.getArity()
                    + hot.sketchBytes;
        }
        return slot == null ? 0 : BYTES_PER_ARRAY + ((byte[]) slot).length;
    }

    @Override
    void writeBack(CachedKey key) throws IOException {
        int before = flagsOf(key);
        if ((before & DIRTY) == 0) {
            return;
        }
        boolean isAbsent = (before & ABSENT) != 0;
        if (column == null) {
            stored().update(valueIn(key.slot(index)));
        } else {
            cache.writes()
                    .write(key, this, address(key), isAbsent ? null : bytesIn(key.slot(index)));
        }
        int flags = isAbsent ? ABSENT : STORED | (before & UPDATES);
        if (key.slot(index) instanceof Hot hot) {
            hot.flags = flags;
        } else if (key.slot(index) instanceof byte[] bytes) {
            bytes[0] = (byte) flags;
        }
        if (!isAbsent) {
            key.noteWrite(Traces.ofState(index));
        }
    }

    private byte[] bytesIn(@Nullable Object slot) throws IOException {
        return slot instanceof byte[] bytes
                ? Arrays.copyOfRange(bytes, 1, bytes.length)
                : codec.write(Objects.requireNonNull(valueIn(slot))).getCopyOfBuffer();
    }
}
