package dev.weir.api;

import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/** Puts a record's timestamp beside it, where a join's condition can read it. */
final class AttachTimestamp<T> extends ProcessFunction<T, Tuple2<Long, T>> {
    private static final long serialVersionUID = 1L;

    private final String input;
    private final boolean isRequired;

    AttachTimestamp(String input, boolean isRequired) {
        this.input = input;
        this.isRequired = isRequired;
    }

    @Override
    public void processElement(T record, Context context, Collector<Tuple2<Long, T>> out) {
        Long timestamp = context.timestamp();
        long time = timestamp == null ? Long.MIN_VALUE : timestamp;
        if (isRequired && time == Long.MIN_VALUE) {
            throw new IllegalStateException(
                    "A record of "
                            + input
                            + " has no timestamp, which a window of event time needs. Call"
                            + " assignTimestampsAndWatermarks on that stream, or use"
                            + " withinProcessingTime.");
        }
        out.collect(Tuple2.of(time, record));
    }
}
