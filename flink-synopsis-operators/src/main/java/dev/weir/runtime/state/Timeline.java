package dev.weir.runtime.state;

import java.util.Arrays;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Items by their times, which mostly come in order. Those take constant time, and no objects. */
final class Timeline<T> {
    private static final int LEAST_ROOM = 16;

    private final NavigableMap<Long, T> outOfOrder = new TreeMap<>();

    // Those that have come in order lie from start to end.
    private long[] times = new long[LEAST_ROOM];
    private @Nullable Object[] items = new Object[LEAST_ROOM];
    private int start;
    private int end;

    @Nullable T get(long time) {
        int at = isLatest(time) ? -1 : Arrays.binarySearch(times, start, end, time);
        if (at >= 0) {
            return itemAt(at);
        }
        return outOfOrder.isEmpty() ? null : outOfOrder.get(time);
    }

    /** Takes a time that it does not have. */
    void add(long time, T item) {
        if (!isLatest(time)) {
            outOfOrder.put(time, item);
            return;
        }
        if (end == times.length) {
            int room = Math.max(LEAST_ROOM, 2 * (end - start));
            times = Arrays.copyOfRange(times, start, start + room);
            items = Arrays.copyOfRange(items, start, start + room);
            end -= start;
            start = 0;
        }
        times[end] = time;
        items[end++] = item;
    }

    @Nullable T first() {
        if (firstIsOutOfOrder()) {
            return outOfOrder.firstEntry().getValue();
        }
        return start == end ? null : itemAt(start);
    }

    /** It must not be empty. */
    void removeFirst() {
        if (firstIsOutOfOrder()) {
            outOfOrder.pollFirstEntry();
            return;
        }
        items[start++] = null;
        if (start == end) {
            start = 0;
            end = 0;
        }
    }

    private boolean isLatest(long time) {
        return start == end || time > times[end - 1];
    }

    private boolean firstIsOutOfOrder() {
        return !outOfOrder.isEmpty() && (start == end || outOfOrder.firstKey() < times[start]);
    }

    @SuppressWarnings("unchecked") // Only add stores items.
    private T itemAt(int at) {
        return (T) Objects.requireNonNull(items[at]);
    }
}
