package dev.weir.runtime;

import dev.weir.core.value.Tuple;
import java.io.Serializable;

/** Turns a result row into an output record. */
public interface RowWriter<T> extends Serializable {
    T write(Tuple row) throws Exception;
}
