package dev.weir.api;

import dev.weir.core.value.Value;
import java.io.Serializable;
import org.apache.flink.api.java.functions.KeySelector;

/** A record's key as its serialized bytes, so that its class needs no stable {@code hashCode}. */
record KeyBytes<T, K>(KeySelector<T, K> selector, RowBytes<K> bytes) implements Serializable {

    /** NULL for a null key. */
    Value of(T record) throws Exception {
        K key = selector.getKey(record);
        return key == null ? Value.NULL : bytes.encode(key);
    }
}
