package dev.weir.api;

import dev.weir.core.sliding.RangeIndex;
import dev.weir.core.value.Tuple;
import java.io.Serializable;
import java.util.List;

/** A limit on the difference between a number of the right record and one of the left. */
interface Band<L, R> extends Serializable {
    /** The first of a band's cells. The record's timestamp comes before it. */
    int VALUE = 1;

    boolean holds(L left, R right) throws Exception;

    /** Whether it has both a lower and an upper limit. */
    boolean isClosed();

    List<String> cellNames();

    void writeLeft(L record, Tuple cells) throws Exception;

    void writeRight(R record, Tuple cells) throws Exception;

    /** Finds the rows of a side for which the band can hold, and perhaps a few more. */
    RangeIndex indexOf(int side);

    /** The text by which savepoints know it. */
    String format();
}
