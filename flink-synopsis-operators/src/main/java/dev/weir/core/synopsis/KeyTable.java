package dev.weir.core.synopsis;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Numbers keys of one width in the order in which they come. It is looked up for every input row,
 * so it keeps them in flat arrays. Its hash spreads a dense range of numbers without collisions.
 */
final class KeyTable {
    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
    private static final int FIRST_CAPACITY = 16;

    /** A second probe is a mispredicted branch, which costs more than a sparse table. */
    private static final int SLOTS_PER_KEY = 4;

    private final int width;

    /** One more than the number of a key, or zero. */
    private int[] slots = new int[FIRST_CAPACITY * SLOTS_PER_KEY];

    /** For each key, its hash and then its cells. */
    private long[] longs;

    /** The cells that are not longs, at the same positions. */
    private @Nullable Value[] others;

    private boolean hasOthers;
    private int size;

    /** Only so many leading cells of a tuple are its key. */
    KeyTable(int width) {
        this.width = width;
        longs = new long[FIRST_CAPACITY * (1 + width)];
        others = new Value[longs.length];
    }

    int size() {
        return size;
    }

    /** The number of a key, which is the size before the call if the key is new. */
    int numberOf(Tuple key) {
        long hash = hashOf(key);
        int slot = firstSlotFor(hash);
        while (slots[slot] != 0) {
            if (isKey(slots[slot] - 1, hash, key)) {
                return slots[slot] - 1;
            }
            slot = (slot + 1) & (slots.length - 1);
        }
        if (size * SLOTS_PER_KEY == slots.length) {
            grow();
            return numberOf(key);
        }
        return add(key, hash, slot);
    }

    /** Takes time for the keys that it holds, and not for the most that it ever held. */
    void clear() {
        for (int start = 0; start < size * (1 + width); start += 1 + width) {
            for (int slot = firstSlotFor(longs[start]);
                    slots[slot] != 0;
                    slot = (slot + 1) & (slots.length - 1)) {
                slots[slot] = 0;
            }
        }
        Arrays.fill(others, 0, size * (1 + width), null);
        hasOthers = false;
        size = 0;
    }

    private boolean isKey(int number, long hash, Tuple key) {
        int start = number * (1 + width);
        boolean isSame = longs[start] == hash;
        for (int cell = 0; isSame && cell < width; cell++) {
            int at = start + 1 + cell;
            isSame =
                    key.isLong(cell)
                            ? longs[at] == key.getLong(cell) && !(hasOthers && others[at] != null)
                            : key.get(cell).equals(others[at]);
        }
        return isSame;
    }

    private int add(Tuple key, long hash, int slot) {
        int start = size * (1 + width);
        longs[start] = hash;
        for (int cell = 0; cell < width; cell++) {
            longs[start + 1 + cell] = key.getLong(cell);
            if (!key.isLong(cell)) {
                others[start + 1 + cell] = key.get(cell);
                hasOthers = true;
            }
        }
        slots[slot] = size + 1;
        return size++;
    }

    private void grow() {
        slots = new int[2 * slots.length];
        longs = Arrays.copyOf(longs, 2 * longs.length);
        others = Arrays.copyOf(others, longs.length);
        for (int number = 0; number < size; number++) {
            int slot = firstSlotFor(longs[number * (1 + width)]);
            while (slots[slot] != 0) {
                slot = (slot + 1) & (slots.length - 1);
            }
            slots[slot] = number + 1;
        }
    }

    private int firstSlotFor(long hash) {
        return (int) (hash >>> Long.numberOfLeadingZeros(slots.length - 1));
    }

    private long hashOf(Tuple key) {
        long hash = 0;
        for (int cell = 0; cell < width; cell++) {
            hash = step(hash, key.isLong(cell) ? key.getLong(cell) : hashOf(key.get(cell)));
        }
        return hash;
    }

    private static long hashOf(Value value) {
        if (value.isNull() || value.isNumber()) {
            return value.hashCode();
        }
        byte[] bytes = value.bytes();
        long hash = bytes.length;
        int position = 0;
        for (; position + Long.BYTES <= bytes.length; position += Long.BYTES) {
            hash = step(hash, (long) LONGS.get(bytes, position));
        }
        long rest = 0;
        for (; position < bytes.length; position++) {
            rest = rest << Byte.SIZE | (bytes[position] & 0xFF);
        }
        return Long.rotateLeft(step(hash, rest), Integer.SIZE);
    }

    private static long step(long hash, long part) {
        return (Long.rotateLeft(hash, Integer.SIZE) + part) * GOLDEN_RATIO;
    }
}
