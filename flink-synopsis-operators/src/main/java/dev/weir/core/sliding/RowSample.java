package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Sampled rows by key and side, and the bytes that they take. Its owner says which rows stay. */
final class RowSample {
    private static final int BYTES_PER_SLOT = 48;

    private final Clocks clocks;

    /** By the hash of their key. The limit in bytes keeps half of it empty, so it never grows. */
    private final @Nullable Group[] table;

    /** In the order in which they came, and so lie in memory. It can have rows that are evicted. */
    private final List<SampledRow> all = new ArrayList<>();

    private int size;
    private long bytes;

    /**
     * The rows of highest priority that fit.
     *
     * @param threshold the highest priority among the others, or 1 if all fit
     */
    record Cut(List<SampledRow> kept, List<SampledRow> dropped, double threshold) {}

    /**
     * The rows of a key and side. It is the table's own entry, which spares a lookup two objects.
     */
    @SuppressWarnings("serial") // It is never serialized.
    private static final class Group extends ArrayList<SampledRow> {
        private final long keyAndSide;
        private @Nullable Group next;

        Group(long keyAndSide, @Nullable Group next) {
            super(1);
            this.keyAndSide = keyAndSide;
            this.next = next;
        }
    }

    RowSample(Clocks clocks, long maxBytes) {
        this.clocks = clocks;
        table = new Group[(int) Long.highestOneBit(1 + maxBytes / BYTES_PER_SLOT)];
    }

    long bytes() {
        return bytes;
    }

    /** Some may no longer be {@linkplain #isLive live}. */
    List<SampledRow> withKey(int side, long key) {
        Group group = find(key + side);
        return group == null ? List.of() : group;
    }

    private @Nullable Group find(long keyAndSide) {
        Group group = table[slotOf(keyAndSide)];
        while (group != null && group.keyAndSide != keyAndSide) {
            group = group.next;
        }
        return group;
    }

    private int slotOf(long keyAndSide) {
        return (int) keyAndSide & (table.length - 1);
    }

    boolean isLive(SampledRow row) {
        return row.isLiveAt(clocks.ofQuery(row.side));
    }

    void add(SampledRow row) {
        if (all.size() > 2 * size) {
            all.removeIf(each -> each.isEvicted);
        }
        Group same = find(row.key + row.side);
        if (same == null) {
            int slot = slotOf(row.key + row.side);
            same = new Group(row.key + row.side, table[slot]);
            table[slot] = same;
        }
        same.add(row);
        all.add(row);
        size++;
        bytes += row.bytes;
    }

    /** Evicts the rows of a key that are not live. */
    void purge(int side, long key) {
        Group before = null;
        Group same = table[slotOf(key + side)];
        while (same != null && same.keyAndSide != key + side) {
            before = same;
            same = same.next;
        }
        if (same != null && same.removeIf(this::evicts) && same.isEmpty()) {
            if (before == null) {
                table[slotOf(key + side)] = same.next;
            } else {
                before.next = same.next;
            }
        }
    }

    void purge() {
        long[] now = {clocks.ofQuery(0), clocks.ofQuery(1)};
        List<SampledRow> stale = new ArrayList<>();
        all.removeIf(row -> !row.isLiveAt(now[row.side]) && stale.add(row));
        for (SampledRow row : stale) {
            if (!row.isEvicted) {
                row.remove();
                purge(row.side, row.key);
            }
        }
        if (all.size() > size) {
            // The clock has gone on meanwhile, and taken more rows of those keys.
            all.removeIf(row -> row.isEvicted);
        }
    }

    private boolean evicts(SampledRow row) {
        if (!isLive(row)) {
            row.remove();
            row.isEvicted = true;
            size--;
            bytes -= row.bytes;
        }
        return row.isEvicted;
    }

    /** Changes no live row. Rows of equal priority stay or go together. */
    Cut cut(long maxRows, long maxBytes, ToDoubleFunction<SampledRow> priority) {
        purge();
        if (size <= maxRows && bytes <= maxBytes) {
            return new Cut(List.copyOf(all), List.of(), 1);
        }
        double[] priorities = new double[size];
        int[] sizes = new int[size];
        for (int i = 0; i < size; i++) {
            priorities[i] = priority.applyAsDouble(all.get(i));
            sizes[i] = all.get(i).bytes;
        }
        double threshold = leastThatLeaves(maxRows, maxBytes, priorities, sizes);
        Cut cut = new Cut(new ArrayList<>(), new ArrayList<>(), threshold);
        for (int i = 0; i < size; i++) {
            (priorities[i] > threshold ? cut.kept : cut.dropped).add(all.get(i));
        }
        return cut;
    }

    /** The least of the priorities above which the rows fit. */
    private static double leastThatLeaves(
            long maxRows, long maxBytes, double[] priorities, int[] sizes) {
        double[] sorted = priorities.clone();
        Arrays.sort(sorted);
        int low = 0;
        int high = sorted.length - 1;
        while (low < high) {
            int middle = (low + high) >>> 1;
            long rows = 0;
            long sum = 0;
            for (int i = 0; i < priorities.length; i++) {
                int stays = priorities[i] > sorted[middle] ? 1 : 0;
                rows += stays;
                sum += (long) stays * sizes[i];
            }
            if (rows <= maxRows && sum <= maxBytes) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return sorted[low];
    }

    static Tuple write(Tuple header, List<SampledRow> rows) {
        Tuple saved = header.resized(header.size() + rows.size() * SampledRow.SAVED_CELLS);
        for (int i = 0; i < rows.size(); i++) {
            rows.get(i).writeTo(saved, header.size() + i * SampledRow.SAVED_CELLS);
        }
        return saved;
    }

    static void read(Tuple saved, int headerSize, IntPredicate isOwn, Consumer<SampledRow> action) {
        for (int at = headerSize; at < saved.size(); at += SampledRow.SAVED_CELLS) {
            SampledRow row = SampledRow.readFrom(saved, at);
            if (isOwn.test(row.keyGroup)) {
                action.accept(row);
            }
        }
    }
}
