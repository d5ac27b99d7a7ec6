package dev.weir.runtime.fold;

import org.apache.flink.table.data.RowData;

/** Takes rows in place of one of Flink's operators, and later has their net effect. */
interface Batch {
    /** Whether it is worth waiting for the rows that follow this one. */
    default boolean canStartWith(RowData row) {
        return true;
    }

    /** Takes a row of the operator's current key. */
    void add(int input, RowData key, RowData row) throws Exception;

    /** The groups or rows that it has to work on when it is drained. */
    int size();

    /** An estimate of the heap that it takes. */
    long bytes();

    /** Whether enough of its rows have merged. A batch costs about as much as a quarter of them. */
    default boolean hasPaid(int rows) {
        return 4L * size() <= 3L * rows;
    }

    /** Is called while it is empty. */
    default void beforeSnapshot() {}

    /** Brings the operator's state up to date, emits the changes, and is empty again. */
    void drain(Folding.Keys keys) throws Exception;
}
