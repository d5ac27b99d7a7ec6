package dev.weir.core.tree;

import dev.weir.core.value.PackedTuples;
import dev.weir.core.value.Tuple;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A node of a {@link PagedTree}: sorted records, each a key and a value. In an inner page they are
 * the least key that a child may hold, and its id.
 *
 * <p>Records are packed into one array, so a scan reads memory in order and the collector has
 * little to trace. A page never changes, so a checkpoint can share it with the running job. Its
 * successor shares the array too, and appends where no earlier page reads.
 */
public final class Page {
    private static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());

    /** The array starts with the position of its first free byte. */
    private static final int FIRST_RECORD = Integer.BYTES;

    // A record starts with three distances: to its value, to its last cell's bytes, and to its end.
    private static final int TO_VALUE = 0;
    private static final int TO_TAIL = Integer.BYTES;
    private static final int TO_END = 2 * Integer.BYTES;
    private static final int KEY = 3 * Integer.BYTES;

    /** What the three objects of a page take, apart from their contents. */
    private static final int OVERHEAD_BYTES = 80;

    private static final int GUESSED_RECORD_BYTES = 32;

    /** So few bytes are worth copying, to have them beside their page in memory. */
    private static final int TINY_BYTES = 256;

    public static final Page EMPTY_ROOT = new Page(true, new byte[0], new int[0], 0, 0);

    private final boolean leaf;
    private final byte[] bytes;
    private final int[] starts;
    private final int liveBytes;
    private final long lastId;

    private Page(boolean leaf, byte[] bytes, int[] starts, int liveBytes, long lastId) {
        this.leaf = leaf;
        this.bytes = bytes;
        this.starts = starts;
        this.liveBytes = liveBytes;
        this.lastId = lastId;
    }

    /** Reads what {@link #writeRecords} wrote. */
    public static Page read(boolean leaf, int size, long lastId, DataInput in) throws IOException {
        PackedTuples out =
                new PackedTuples(
                        new byte[FIRST_RECORD + size * GUESSED_RECORD_BYTES], FIRST_RECORD);
        int[] starts = new int[size];
        for (int position = 0; position < size; position++) {
            starts[position] = out.skip(KEY);
            out.copyFrom(in);
            int value = out.position();
            out.copyFrom(in);
            endRecord(out, starts[position], value);
        }
        return new Page(leaf, out.bytes(), starts, out.position() - FIRST_RECORD, lastId);
    }

    static Page parentOf(long child) {
        return new Page(false, EMPTY_ROOT.bytes, EMPTY_ROOT.starts, 0, 0)
                .inserting(0, Tuple.EMPTY, Tuple.of(child));
    }

    public void writeRecords(DataOutput out) throws IOException {
        for (int start : starts) {
            out.write(bytes, start + KEY, intAt(bytes, start + TO_END) - KEY);
        }
    }

    public boolean isLeaf() {
        return leaf;
    }

    public int size() {
        return starts.length;
    }

    /** In the root, the highest page id given out so far. */
    public long lastId() {
        return lastId;
    }

    /** About how much of the heap it takes. */
    public int weight() {
        return OVERHEAD_BYTES + bytes.length + starts.length * Integer.BYTES;
    }

    public Tuple key(int position) {
        return atKey(position).read();
    }

    public Tuple value(int position) {
        return atValue(position).read();
    }

    /** A cell of a key, as {@link PackedTuples#readLongAt} gives it. */
    public long longInKey(int position, int cell) {
        return atKey(position).readLongAt(cell);
    }

    /** The same for a value. */
    public long longInValue(int position, int cell) {
        return atValue(position).readLongAt(cell);
    }

    /** The array that the records lie in. Nobody may change it. */
    public byte[] bytes() {
        return bytes;
    }

    /** Where the text that a value ends with lies in {@link #bytes}. */
    public int tailStart(int position) {
        return follow(position, TO_TAIL);
    }

    public int tailEnd(int position) {
        return follow(position, TO_END);
    }

    /** What {@link #writeRecords} writes. */
    int savedBytes() {
        return liveBytes - KEY * starts.length;
    }

    int liveBytes() {
        return liveBytes;
    }

    long child(int position) {
        return longInValue(position, 0);
    }

    /** As {@link Arrays#binarySearch}. */
    int search(Tuple key) {
        return search(key, 0);
    }

    /** The position of the child that covers the key. The first also covers all smaller keys. */
    int childFor(Tuple key) {
        int found = search(key, 1);
        return found >= 0 ? found : -found - 2;
    }

    /** As {@link #search}, for a key that is likely to come last. */
    int searchFromEnd(Tuple key) {
        boolean isLast = size() == 0 || atKey(size() - 1).compareTo(key, false) < 0;
        return isLast ? -size() - 1 : search(key);
    }

    /** The first position whose key is not below this one, or the size. */
    int ceiling(Tuple key) {
        if (size() == 0 || atKey(0).compareTo(key, false) >= 0) {
            return 0;
        }
        int found = search(key, 1);
        return found >= 0 ? found : -found - 1;
    }

    /** The first position from one on whose key comes after all with a prefix, or the size. */
    int end(int from, Tuple prefix) {
        if (from == size() || !isBeyond(size() - 1, prefix)) {
            return size();
        }
        int low = from;
        int high = size() - 1;
        // Most ranges are short.
        for (int step = 1; low < high; step = Math.min(4 * step, size())) {
            int middle = Math.min(low + step - 1, (low + high) >>> 1);
            if (isBeyond(middle, prefix)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    private boolean isBeyond(int position, Tuple prefix) {
        return atKey(position).compareTo(prefix, true) > 0;
    }

    public Page replacing(int position, Tuple key, Tuple value) {
        return appending(position, key, value, starts.clone(), liveBytes - lengthOf(position));
    }

    public Page inserting(int position, Tuple key, Tuple value) {
        int[] longer = Arrays.copyOf(starts, starts.length + 1);
        System.arraycopy(starts, position, longer, position + 1, starts.length - position);
        return appending(position, key, value, longer, liveBytes);
    }

    Page removing(int position, int count) {
        if (count == starts.length) {
            return EMPTY_ROOT;
        }
        int[] shorter = Arrays.copyOf(starts, starts.length - count);
        System.arraycopy(starts, position + count, shorter, position, shorter.length - position);
        int live = liveBytes;
        for (int gone = position; gone < position + count; gone++) {
            live -= lengthOf(gone);
        }
        boolean isWasteful = live < bytes.length / 4 || live <= TINY_BYTES;
        return new Page(
                leaf, isWasteful ? compacted(shorter, -1, live) : bytes, shorter, live, lastId);
    }

    Page slice(int from, int to) {
        int[] own = Arrays.copyOfRange(starts, from, to);
        int live = 0;
        for (int position = from; position < to; position++) {
            live += lengthOf(position);
        }
        return new Page(leaf, compacted(own, -1, live), own, live, 0);
    }

    public Page withLastId(long id) {
        return new Page(leaf, bytes, starts, liveBytes, id);
    }

    private int search(Tuple key, int from) {
        int low = from;
        int high = size() - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            int order = atKey(middle).compareTo(key, false);
            if (order == 0) {
                return middle;
            }
            low = order < 0 ? middle + 1 : low;
            high = order > 0 ? middle - 1 : high;
        }
        return -low - 1;
    }

    private PackedTuples atKey(int position) {
        return new PackedTuples(bytes, starts[position] + KEY);
    }

    private PackedTuples atValue(int position) {
        return new PackedTuples(bytes, follow(position, TO_VALUE));
    }

    private int follow(int position, int distance) {
        return starts[position] + intAt(bytes, starts[position] + distance);
    }

    private int lengthOf(int position) {
        return intAt(bytes, starts[position] + TO_END);
    }

    /** Takes over the starts, whose other records have {@code others} bytes, and fills in one. */
    private Page appending(int position, Tuple key, Tuple value, int[] own, int others) {
        int length = KEY + PackedTuples.sizeOf(key) + PackedTuples.sizeOf(value);
        boolean hasRoom = bytes.length > 0 && intAt(bytes, 0) <= bytes.length - length;
        byte[] array = hasRoom ? bytes : compacted(own, position, others + length + others / 2);
        PackedTuples out = new PackedTuples(array, intAt(array, 0));
        own[position] = out.skip(KEY);
        out.write(key);
        int valueStart = out.position();
        out.write(value);
        endRecord(out, own[position], valueStart);
        return new Page(leaf, array, own, others + length, lastId);
    }

    /** Copies all records but one to a new array, and points the starts at it. */
    private byte[] compacted(int[] own, int leftOut, int capacity) {
        byte[] array = new byte[FIRST_RECORD + capacity];
        int free = FIRST_RECORD;
        for (int position = 0; position < own.length; position++) {
            if (position != leftOut) {
                int length = intAt(bytes, own[position] + TO_END);
                System.arraycopy(bytes, own[position], array, free, length);
                own[position] = free;
                free += length;
            }
        }
        INTS.set(array, 0, free);
        return array;
    }

    private static void endRecord(PackedTuples out, int start, int value) {
        INTS.set(out.bytes(), start + TO_VALUE, value - start);
        INTS.set(out.bytes(), start + TO_TAIL, out.lastCell() - start);
        INTS.set(out.bytes(), start + TO_END, out.position() - start);
        INTS.set(out.bytes(), 0, out.position());
    }

    private static int intAt(byte[] array, int position) {
        return (int) INTS.get(array, position);
    }
}
