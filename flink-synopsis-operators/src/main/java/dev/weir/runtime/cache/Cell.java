package dev.weir.runtime.cache;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** An entry of a map at an offset in an array: its flags, two lengths, its name and its value. */
final class Cell {
    static final int HEADER = 1 + 2 * Integer.BYTES;

    /** The backend does not know this yet. */
    static final int DIRTY = 1;

    /** The backend may have an entry with this name. */
    static final int STORED = 2;

    static final int ABSENT = 4;
    static final int NULL = 8;

    /** A later cell has its name. Only a running iterator still reads it. */
    static final int MOVED = 16;

    private static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private Cell() {}

    static boolean isAny(byte[] bytes, int cell, int flags) {
        return (bytes[cell] & flags) != 0;
    }

    static void writeHeader(byte[] bytes, int cell, int flags, int nameLength, int valueLength) {
        bytes[cell] = (byte) flags;
        INTS.set(bytes, cell + 1, nameLength);
        INTS.set(bytes, cell + 1 + Integer.BYTES, valueLength);
    }

    static int nameLength(byte[] bytes, int cell) {
        return (int) INTS.get(bytes, cell + 1);
    }

    static int valueLength(byte[] bytes, int cell) {
        return (int) INTS.get(bytes, cell + 1 + Integer.BYTES);
    }

    static int valueAt(byte[] bytes, int cell) {
        return cell + HEADER + nameLength(bytes, cell);
    }

    static int next(byte[] bytes, int cell) {
        return valueAt(bytes, cell) + valueLength(bytes, cell);
    }

    /** Its name behind the address of its map. */
    static byte[] address(byte[] map, byte[] bytes, int cell) {
        int length = nameLength(bytes, cell);
        byte[] address = Arrays.copyOf(map, map.length + length);
        System.arraycopy(bytes, cell + HEADER, address, map.length, length);
        return address;
    }

    /** As RocksDB's maps have it: behind a byte that says whether it is null. */
    static byte[] flaggedValue(byte[] bytes, int cell) {
        byte[] value = Arrays.copyOfRange(bytes, valueAt(bytes, cell) - 1, next(bytes, cell));
        value[0] = (byte) (isAny(bytes, cell, NULL) ? 1 : 0);
        return value;
    }

    static boolean hasName(byte[] bytes, int cell, byte[] name, int length) {
        return Arrays.equals(bytes, cell + HEADER, valueAt(bytes, cell), name, 0, length);
    }

    /** Sorts some cells by the bytes of their names, as RocksDB lists them. */
    static void sort(byte[] bytes, int[] cells, int from, int to) {
        if (to - from > 1) {
            int middle = (from + to) >>> 1;
            sort(bytes, cells, from, middle);
            sort(bytes, cells, middle, to);
            merge(bytes, cells, from, middle, to);
        }
    }

    /** Takes two sorted runs. It compares little if the second is short. */
    static void merge(byte[] bytes, int[] cells, int from, int middle, int to) {
        if (from == middle || middle == to || isBefore(bytes, cells[middle - 1], cells[middle])) {
            return;
        }
        int[] second = Arrays.copyOfRange(cells, middle, to);
        int end = middle;
        for (int left = second.length; left > 0; left--) {
            int cell = second[left - 1];
            int place = placeOf(bytes, cell, cells, from, end, Math.max(1, (end - from) / left));
            System.arraycopy(cells, place, cells, place + left, end - place);
            cells[place + left - 1] = cell;
            end = place;
        }
    }

    /** Searches from the end, in steps of the distance that is to be expected. */
    private static int placeOf(byte[] bytes, int cell, int[] cells, int from, int to, int step) {
        int high = to;
        while (high - step >= from && isBefore(bytes, cell, cells[high - step])) {
            high -= step;
        }
        int low = Math.max(from, high - step + 1);
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (isBefore(bytes, cell, cells[middle])) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return high;
    }

    private static boolean isBefore(byte[] bytes, int one, int other) {
        return Arrays.compareUnsigned(
                        bytes,
                        one + HEADER,
                        valueAt(bytes, one),
                        bytes,
                        other + HEADER,
                        valueAt(bytes, other))
                < 0;
    }
}
