package dev.weir.api;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * One input's half of a sliding join's equalities. A key is its serialized bytes, so its class
 * needs no stable {@code hashCode}.
 *
 * @param dividesState false if all keys must share one partition
 */
record SideKey<T>(List<Part<T, ?>> parts, boolean dividesState)
        implements KeySelector<Tuple2<Long, T>, Tuple> {

    /** One operand of an equality. */
    record Part<T, K>(KeySelector<T, K> selector, TypeSerializer<K> serializer)
            implements Serializable {

        boolean write(T record, DataOutputSerializer out) throws Exception {
            K key = selector.getKey(record);
            if (key != null) {
                serializer.serialize(key, out);
            }
            return key != null;
        }
    }

    boolean hasNull(T record) throws Exception {
        for (Part<T, ?> part : parts) {
            if (part.selector().getKey(record) == null) {
                return true;
            }
        }
        return false;
    }

    /** NULL if any part is null. */
    Value bytesOf(T record) throws Exception {
        DataOutputSerializer out = new DataOutputSerializer(16);
        for (Part<T, ?> part : parts) {
            if (!part.write(record, out)) {
                return Value.NULL;
            }
        }
        return Value.ofBytes(out.getCopyOfBuffer());
    }

    @Override
    public Tuple getKey(Tuple2<Long, T> timed) throws Exception {
        if (!dividesState) {
            return Tuple.EMPTY;
        }
        Tuple key = new Tuple(1);
        key.set(0, bytesOf(timed.f1));
        return key;
    }
}
