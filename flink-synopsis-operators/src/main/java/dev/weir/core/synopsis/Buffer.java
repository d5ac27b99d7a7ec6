package dev.weir.core.synopsis;

import dev.weir.core.value.Tuple;
import java.util.function.Consumer;

/** Shrinks a stream of rows by holding them back for a while. Its memory is bounded. */
public interface Buffer {
    /** The most keys that a buffer holds. */
    int CAPACITY = 1 << 16;

    /** The most bytes of rows that a buffer holds, apart from the row that makes it due. */
    int MAX_BYTES = 8 << 20;

    /** Takes a row, which the caller may then reuse. */
    void add(Tuple row);

    /** Whether it holds rows that {@link #drain} would release. */
    boolean hasPending();

    /** Whether it must be drained before the next row. */
    boolean isDue();

    void drain(Consumer<Tuple> receiver);
}
