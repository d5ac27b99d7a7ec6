package dev.weir.runtime;

import java.util.function.LongSupplier;
import org.apache.flink.metrics.SimpleCounter;

/**
 * Shows a count as a Flink counter. Each name needs a view of its own, as most reporters keep one
 * name for each counter object.
 */
public final class CounterView extends SimpleCounter {
    private final LongSupplier count;

    public CounterView(LongSupplier count) {
        this.count = count;
    }

    @Override
    public long getCount() {
        return count.getAsLong();
    }
}
