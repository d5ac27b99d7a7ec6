package dev.weir.runtime.guard;

import dev.weir.core.guard.Id;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.LongToIntFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Takes the id from some fields of a key. Unlike values get unlike ids. Savepoints hold them. */
final class Ids {
    private static final int UUID_LENGTH = 36;

    /** The value of each character, or -1. No branch could foresee which are letters. */
    private static final int[] DIGITS =
            IntStream.range(0, 256).map("0123456789abcdef"::indexOf).toArray();

    // Bytes that UTF-8 never has.
    private static final int UUID_FOLLOWS = 0xFE;
    private static final int END_OF_TEXT = 0xFF;

    private final int[] fields;
    private final List<RowData.FieldGetter> getters;
    private final List<TypeSerializer<Object>> serializers;
    private final LogicalTypeRoot firstType;
    private final boolean isNumber;
    private final boolean isWholeKey;
    private final DataOutputSerializer out = new DataOutputSerializer(64);

    Ids(RowType keyType, List<Integer> idFields) {
        fields = idFields.stream().mapToInt(Integer::intValue).toArray();
        List<LogicalType> types = idFields.stream().map(keyType::getTypeAt).toList();
        getters =
                idFields.stream()
                        .map(field -> RowData.createFieldGetter(keyType.getTypeAt(field), field))
                        .toList();
        serializers = types.stream().map(InternalSerializers::<Object>create).toList();
        firstType = types.get(0).getTypeRoot();
        isNumber =
                fields.length == 1
                        && (firstType == LogicalTypeRoot.BIGINT
                                || firstType == LogicalTypeRoot.INTEGER);
        isWholeKey = fields.length == keyType.getFieldCount();
    }

    boolean isWholeKey() {
        return isWholeKey;
    }

    /** Null if a field is NULL. */
    @Nullable Id of(RowData key) {
        for (int field : fields) {
            if (key.isNullAt(field)) {
                return null;
            }
        }
        if (isNumber) {
            boolean isLong = firstType == LogicalTypeRoot.BIGINT;
            return Id.of(isLong ? key.getLong(fields[0]) : key.getInt(fields[0]));
        }
        out.clear();
        try {
            for (int i = 0; i < fields.length; i++) {
                Object value = getters.get(i).getFieldOrNull(key);
                if (value instanceof StringData text) {
                    writeText(text.toBytes(), i == fields.length - 1);
                } else {
                    serializers.get(i).serialize(value, out);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Id.of(out.getCopyOfBuffer());
    }

    /** Hashes a number as Flink hashes the key that holds only it. Null if keys are not such. */
    @Nullable LongToIntFunction keyGroups(int maxParallelism) {
        if (!isNumber || !isWholeKey) {
            return null;
        }
        BinaryRowData key = new BinaryRowData(1);
        new BinaryRowWriter(key).complete();
        return id -> {
            if (firstType == LogicalTypeRoot.BIGINT) {
                key.setLong(0, id);
            } else {
                key.setInt(0, (int) id);
            }
            return KeyGroupRangeAssignment.assignToKeyGroup(key, maxParallelism);
        };
    }

    /** Text has no length before it, so that common prefixes are found. A UUID takes 17 bytes. */
    private void writeText(byte[] text, boolean isLast) throws IOException {
        if (isUuid(text)) {
            out.write(UUID_FOLLOWS);
            for (int i = 0; i < UUID_LENGTH; i += 2) {
                i += text[i] == '-' ? 1 : 0;
                out.write(DIGITS[text[i]] << 4 | DIGITS[text[i + 1]]);
            }
            return;
        }
        for (byte part : text) {
            // A cast from binary can make a string that is not UTF-8.
            if ((part & 0xFF) >= UUID_FOLLOWS - 1) {
                out.write(UUID_FOLLOWS - 1);
            }
            out.write(part);
        }
        if (!isLast) {
            out.write(END_OF_TEXT);
        }
    }

    private static boolean isUuid(byte[] text) {
        boolean fits = text.length == UUID_LENGTH;
        for (int i = 0; fits && i < UUID_LENGTH; i++) {
            byte c = text[i];
            fits = (i == 8 || i == 13 || i == 18 || i == 23) ? c == '-' : DIGITS[c & 0xFF] >= 0;
        }
        return fits;
    }
}
