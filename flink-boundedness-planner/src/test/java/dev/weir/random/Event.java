package dev.weir.random;

import java.time.Instant;
import java.util.function.Function;
import org.apache.flink.types.Row;

/**
 * A row of one of the tables a, b and c.
 *
 * @param arrival where it stands in the script, on the scale of event time
 * @param isDelayed whether the watermarks do not wait for it
 */
record Event(
        String table,
        Integer id,
        Integer k,
        Long v,
        Double x,
        Instant ts,
        Instant due,
        Instant arrival,
        boolean isDelayed) {

    static final String COLUMNS = "id, k, v, x, ts, due";

    Row toRow(Function<Instant, ?> time) {
        return Row.of(id, k, v, x, time.apply(ts), due == null ? null : time.apply(due));
    }

    Event delayedTo(Instant later) {
        return new Event(table, id, k, v, x, ts, due, later, true);
    }
}
