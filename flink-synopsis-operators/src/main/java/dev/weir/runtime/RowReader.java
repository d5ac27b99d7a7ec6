package dev.weir.runtime;

import dev.weir.core.value.Tuple;
import java.io.Serializable;

/** Copies the carried columns of an input record into a tuple. */
public interface RowReader<T> extends Serializable {
    /** Fills every cell of the row. */
    void read(T record, Tuple row) throws Exception;
}
