package dev.weir.api;

import dev.weir.core.relation.Change;
import dev.weir.core.value.Tuple;
import java.io.IOException;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/** Returns a new record for each copy of a row that enters, or for each that leaves. */
final class Copies<T> extends ProcessFunction<Tuple, T> {
    private static final long serialVersionUID = 1L;

    private final RowBytes<T> bytes;
    private final int sign;

    Copies(RowBytes<T> bytes, int sign) {
        this.bytes = bytes;
        this.sign = sign;
    }

    @Override
    public void processElement(Tuple change, Context context, Collector<T> out) throws IOException {
        for (long copy = 0; copy < sign * change.getLong(Change.WEIGHT); copy++) {
            out.collect(bytes.decode(change.get(Change.ROW)));
        }
    }
}
