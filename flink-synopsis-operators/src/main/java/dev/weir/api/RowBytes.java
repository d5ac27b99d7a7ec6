package dev.weir.api;

import dev.weir.core.value.Value;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;

/** Turns records into the bytes by which they are stored and compared, and back. */
record RowBytes<T>(TypeSerializer<T> serializer) implements Serializable {

    static <T> RowBytes<T> of(TypeInformation<T> type, DataStream<?> job) {
        return new RowBytes<>(
                type.createSerializer(job.getExecutionConfig().getSerializerConfig()));
    }

    Value encode(T record) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(64);
        serializer.serialize(record, out);
        return Value.ofBytes(out.getCopyOfBuffer());
    }

    T decode(Value row) throws IOException {
        return serializer.deserialize(new DataInputDeserializer(row.bytes()));
    }
}
