package dev.weir.api;

import dev.weir.core.relation.Change;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/** Reduces a window's changes to an empty one for each of their instants, or for the first. */
final class Ticks extends ProcessFunction<Tuple, Tuple> {
    private static final long serialVersionUID = 1L;

    private final boolean repeats;
    private long last = Long.MIN_VALUE;

    private Ticks(boolean repeats) {
        this.repeats = repeats;
    }

    static Ticks all() {
        return new Ticks(true);
    }

    static Ticks first() {
        return new Ticks(false);
    }

    @Override
    public void processElement(Tuple change, Context context, Collector<Tuple> out) {
        if (context.timestamp() != last && (repeats || last == Long.MIN_VALUE)) {
            last = context.timestamp();
            out.collect(Change.of(Value.NULL, 0));
        }
    }
}
