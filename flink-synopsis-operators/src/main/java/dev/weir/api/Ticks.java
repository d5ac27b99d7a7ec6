package dev.weir.api;

import dev.weir.core.relation.Change;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/** Reduces a window's changes to an empty one for each of their instants. */
final class Ticks extends ProcessFunction<Tuple, Tuple> {
    private static final long serialVersionUID = 1L;

    private long last = Long.MIN_VALUE;

    @Override
    public void processElement(Tuple change, Context context, Collector<Tuple> out) {
        if (context.timestamp() != last) {
            last = context.timestamp();
            out.collect(Change.of(Value.NULL, 0));
        }
    }
}
