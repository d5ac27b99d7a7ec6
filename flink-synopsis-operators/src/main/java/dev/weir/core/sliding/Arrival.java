package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.function.Supplier;

/**
 * A row on its way into a sliding join.
 *
 * @param key the bytes of all its equality columns, if the join needs them, and otherwise NULL
 * @param partition the bytes of the columns that divide its row window, or NULL
 * @param canMatch false if a NULL key rules out every partner
 * @param payload gives the whole row, and is called only if it is stored or returned
 */
public record Arrival(
        int side,
        Tuple cells,
        Value key,
        Value partition,
        boolean canMatch,
        Supplier<byte[]> payload) {

    /** A well mixed hash of a key, which is the same in every run. */
    public static long hashOf(Value key) {
        long hash = 0;
        if (!key.isNull()) {
            for (byte part : key.bytes()) {
                hash = (hash ^ (part & 0xFF)) * 0x100000001B3L + 1;
            }
        }
        return mix(hash);
    }

    static long mix(long number) {
        long mixed = (number ^ (number >>> 32)) * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ (mixed >>> 29)) * 0xBF58476D1CE4E5B9L;
        return mixed ^ (mixed >>> 32);
    }
}
