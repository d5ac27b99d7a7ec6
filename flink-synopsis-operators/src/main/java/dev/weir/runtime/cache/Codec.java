package dev.weir.runtime.cache;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.runtime.typeutils.ExternalSerializer;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Turns values into the bytes that a backend would store, and back. */
final class Codec<T> {
    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final TypeSerializer<T> serializer;

    /** The values and the counts of DISTINCT mostly are, behind two serializers and a converter. */
    private final boolean isLong;

    private final DataOutputSerializer out = new DataOutputSerializer(64);
    private final DataInputDeserializer in = new DataInputDeserializer();

    Codec(TypeSerializer<T> serializer) {
        this.serializer = serializer.duplicate();
        isLong =
                serializer instanceof ExternalSerializer<?, ?> external
                        && external.getDataType().getLogicalType().is(LogicalTypeRoot.BIGINT);
    }

    /** The result is valid until the next call. */
    DataOutputSerializer write(T value) throws IOException {
        out.clear();
        if (isLong) {
            out.writeLong((Long) value);
        } else {
            serializer.serialize(value, out);
        }
        return out;
    }

    /** The same for the end of an array, which has a value's bytes already. */
    DataOutputSerializer copy(byte[] bytes, int from) {
        out.clear();
        try {
            out.write(bytes, from, bytes.length - from);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return out;
    }

    @SuppressWarnings("unchecked") // The serializer tells the type.
    T read(byte[] bytes, int from, int length) {
        if (isLong) {
            return (T) Long.valueOf((long) LONGS.get(bytes, from));
        }
        in.setBuffer(bytes, from, length);
        try {
            return serializer.deserialize(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
