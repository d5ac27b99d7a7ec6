package dev.weir.api;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

import dev.weir.core.relation.StableHash;
import dev.weir.core.value.Value;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/**
 * CQL's {@code SAMPLE}, decided by a seeded hash. It has no state, so it keeps the same records
 * after a restore, at any parallelism and in any order. Under one seed, a smaller sample is part of
 * a larger one.
 *
 * <pre>{@code
 * DataStream<Request> some = StreamSample.of("some", requests, 0.01, 42);
 * }</pre>
 */
public final class StreamSample {
    private StreamSample() {}

    /**
     * Keeps each record with a probability. Records with the same timestamp and the same serialized
     * bytes are kept or dropped together.
     */
    public static <T> DataStream<T> of(
            String name, DataStream<T> records, double fraction, long seed) {
        KeyBytes<T, T> whole =
                new KeyBytes<>(record -> record, RowBytes.of(records.getType(), records));
        return sample(name, records, new Draw<>(whole, true, fraction, seed));
    }

    /**
     * Keeps all records of each key with a probability. Streams that are sampled with one seed and
     * one type of key keep the same keys, so they can be joined. Null is a key.
     */
    public static <T, K> DataStream<T> byKey(
            String name,
            DataStream<T> records,
            KeySelector<T, K> key,
            TypeInformation<K> type,
            double fraction,
            long seed) {
        KeySelector<T, K> clean = records.getExecutionEnvironment().clean(requireNonNull(key));
        KeyBytes<T, K> bytes = new KeyBytes<>(clean, RowBytes.of(type, records));
        return sample(name, records, new Draw<>(bytes, false, fraction, seed));
    }

    private static <T> DataStream<T> sample(String name, DataStream<T> records, Draw<T> draw) {
        checkArgument(!name.isBlank(), "The sample needs a name.");
        return Steps.chain(records, name, draw, records.getType());
    }

    private static final class Draw<T> extends ProcessFunction<T, T> {
        private static final long serialVersionUID = 1L;

        private final KeyBytes<T, ?> key;
        private final boolean isTimed;
        private final double fraction;
        private final long seed;

        Draw(KeyBytes<T, ?> key, boolean isTimed, double fraction, long seed) {
            checkArgument(
                    fraction >= 0 && fraction <= 1,
                    "The fraction must be from 0 to 1, but is %s.",
                    fraction);
            this.key = key;
            this.isTimed = isTimed;
            this.fraction = fraction;
            this.seed = seed;
        }

        @Override
        public void processElement(T record, Context context, Collector<T> out) throws Exception {
            Value bytes = key.of(record);
            long hash = StableHash.of(seed, bytes.isNull() ? new byte[0] : bytes.bytes());
            if (isTimed && context.timestamp() != null) {
                hash = StableHash.of(hash, context.timestamp());
            }
            // The top 53 bits, as a double from 0 to just below 1.
            if ((hash >>> 11) * 0x1p-53 < fraction) {
                out.collect(record);
            }
        }
    }
}
