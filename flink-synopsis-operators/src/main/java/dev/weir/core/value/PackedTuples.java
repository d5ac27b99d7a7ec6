package dev.weir.core.value;

import java.io.DataInput;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Reads and writes tuples in an array of bytes, moving along it.
 *
 * <p>A tuple is its number of cells, then a header for each: a small number itself, or the kind of
 * value and the length of the bytes that follow. Counts and headers take seven bits per byte,
 * lowest first. Equal tuples give equal bytes, as keys need. State holds this format, so it must
 * never change.
 */
public final class PackedTuples {
    private static final int KIND_BITS = 2;
    private static final int KIND_MASK = (1 << KIND_BITS) - 1;
    private static final int SMALL_NUMBER = 0;
    private static final int NULL = 1;
    private static final int LARGE_NUMBER = 2;
    private static final int TEXT = 3;
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final VarHandle WORDS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private byte[] bytes;
    private int position;

    /** Where the bytes of the last cell that was written or copied begin. */
    private int lastCell;

    public PackedTuples(byte[] bytes, int position) {
        this.bytes = bytes;
        this.position = position;
    }

    public static int sizeOf(Tuple tuple) {
        int size = Varints.sizeOf(tuple.size());
        for (int cell = 0; cell < tuple.size(); cell++) {
            long header = headerOf(tuple, cell);
            size += Varints.sizeOf(header) + lengthAfter(header);
        }
        return size;
    }

    /** The array, which {@link #copyFrom} may have replaced by a longer one. */
    public byte[] bytes() {
        return bytes;
    }

    public int position() {
        return position;
    }

    public int lastCell() {
        return lastCell;
    }

    /** Leaves room for the caller's own bytes, and returns where it begins. */
    public int skip(int length) {
        makeRoom(length);
        position += length;
        return position - length;
    }

    /** The array must have room for {@link #sizeOf} bytes. */
    public void write(Tuple tuple) {
        writeVarint(tuple.size());
        for (int cell = 0; cell < tuple.size(); cell++) {
            long header = headerOf(tuple, cell);
            writeVarint(header);
            lastCell = position;
            int length = lengthAfter(header);
            if (length > 0 && tuple.isLong(cell)) {
                ByteBuffer.wrap(bytes).putLong(position, tuple.getLong(cell));
            } else if (length > 0) {
                System.arraycopy(bytesOf(tuple.get(cell)), 0, bytes, position, length);
            }
            position += length;
        }
    }

    /** Appends the next tuple of a stream, without taking it apart. */
    public void copyFrom(DataInput in) throws IOException {
        for (long cells = copyVarint(in); cells > 0; cells--) {
            int length = lengthAfter(copyVarint(in));
            lastCell = position;
            if (length > 0) {
                makeRoom(length);
                in.readFully(bytes, position, length);
                position += length;
            }
        }
    }

    /** Reads the next tuple of a stream. */
    public static Tuple read(DataInput in) throws IOException {
        int size = (int) Varints.read(in);
        Tuple tuple = size == 0 ? Tuple.EMPTY : new Tuple(size);
        for (int cell = 0; cell < size; cell++) {
            long header = Varints.read(in);
            if (isLong(header)) {
                tuple.set(cell, lengthAfter(header) == 0 ? smallNumber(header) : in.readLong());
            } else if (header == NULL) {
                tuple.set(cell, Value.NULL);
            } else {
                byte[] own = new byte[lengthAfter(header)];
                in.readFully(own);
                tuple.set(cell, valueOf(header, own));
            }
        }
        return tuple;
    }

    public Tuple read() {
        int size = (int) readVarint();
        Tuple tuple = size == 0 ? Tuple.EMPTY : new Tuple(size);
        for (int cell = 0; cell < size; cell++) {
            long header = readVarint();
            if (isLong(header)) {
                tuple.set(cell, readLong(header));
            } else {
                tuple.set(cell, readValue(header));
            }
        }
        return tuple;
    }

    /**
     * Reads a cell of the next tuple, which must fit a long. A negative one counts from the end.
     */
    public long readLongAt(int cell) {
        int size = (int) readVarint();
        for (int before = cell < 0 ? size + cell : cell; before > 0; before--) {
            int length = lengthAfter(readVarint());
            position += length;
        }
        return readLong(readVarint());
    }

    /** As {@link Tuple#compareTo} on the next tuple, or else as {@link Tuple#comparePrefix}. */
    public int compareTo(Tuple other, boolean onlyPrefix) {
        int size = (int) readVarint();
        int shared = Math.min(size, other.size());
        for (int cell = 0; cell < shared; cell++) {
            long header = readVarint();
            int order =
                    isLong(header) && other.isLong(cell)
                            ? Long.compare(readLong(header), other.getLong(cell))
                            : compareValue(header, other.get(cell));
            if (order != 0) {
                return order;
            }
        }
        return onlyPrefix ? 0 : Integer.compare(size, other.size());
    }

    private int compareValue(long header, Value other) {
        if ((header & KIND_MASK) != TEXT || !other.isText()) {
            return readValue(header).compareTo(other);
        }
        int start = position;
        position += lengthAfter(header);
        return Arrays.compareUnsigned(
                bytes, start, position, other.bytes(), 0, other.bytes().length);
    }

    private static long headerOf(Tuple tuple, int cell) {
        if (tuple.isLong(cell)) {
            long number = tuple.getLong(cell);
            long zigzag = (number << 1) ^ (number >> 63);
            return zigzag >>> (Long.SIZE - KIND_BITS) == 0
                    ? zigzag << KIND_BITS | SMALL_NUMBER
                    : Long.BYTES << KIND_BITS | LARGE_NUMBER;
        }
        Value value = tuple.get(cell);
        return value.isNull()
                ? NULL
                : (long) bytesOf(value).length << KIND_BITS
                        | (value.isNumber() ? LARGE_NUMBER : TEXT);
    }

    private static byte[] bytesOf(Value value) {
        return value.isNumber() ? value.number().toByteArray() : value.bytes();
    }

    private static int lengthAfter(long header) {
        return (header & KIND_MASK) < LARGE_NUMBER ? 0 : (int) (header >>> KIND_BITS);
    }

    private static boolean isLong(long header) {
        return (header & KIND_MASK) == SMALL_NUMBER
                || header == (Long.BYTES << KIND_BITS | LARGE_NUMBER);
    }

    private static long smallNumber(long header) {
        long zigzag = header >>> KIND_BITS;
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    private long readLong(long header) {
        if ((header & KIND_MASK) == SMALL_NUMBER) {
            return smallNumber(header);
        }
        position += Long.BYTES;
        return ByteBuffer.wrap(bytes).getLong(position - Long.BYTES);
    }

    private Value readValue(long header) {
        if (isLong(header)) {
            return Value.of(readLong(header));
        }
        if (header == NULL) {
            return Value.NULL;
        }
        int start = position;
        position += lengthAfter(header);
        return valueOf(header, Arrays.copyOfRange(bytes, start, position));
    }

    private static Value valueOf(long header, byte[] own) {
        return (header & KIND_MASK) == TEXT ? Value.ofBytes(own) : Value.of(new BigInteger(own));
    }

    private void writeVarint(long number) {
        position = Varints.write(number, bytes, position);
    }

    private long readVarint() {
        byte first = bytes[position];
        if (first >= 0) {
            position++;
            return first;
        }
        return readLongerVarint();
    }

    /** A time takes seven bytes, which are read as one word. */
    private long readLongerVarint() {
        long word = position + Long.BYTES <= bytes.length ? (long) WORDS.get(bytes, position) : -1;
        long ends = ~word & HIGH_BITS;
        if (ends == 0) {
            long number = 0;
            byte next = -1;
            for (int shift = 0; next < 0; shift += 7) {
                next = bytes[position++];
                number |= (next & 0x7FL) << shift;
            }
            return number;
        }
        position += (Long.numberOfTrailingZeros(ends) + 1) / Byte.SIZE;
        word &= (ends ^ (ends - 1)) & ~HIGH_BITS;
        word = (word & 0x007F007F007F007FL) | (word & 0x7F007F007F007F00L) >>> 1;
        word = (word & 0x00003FFF00003FFFL) | (word & 0x3FFF00003FFF0000L) >>> 2;
        return (word & 0x000000000FFFFFFFL) | (word & 0x0FFFFFFF00000000L) >>> 4;
    }

    private long copyVarint(DataInput in) throws IOException {
        makeRoom(Varints.MOST_BYTES);
        long number = Varints.read(in);
        writeVarint(number);
        return number;
    }

    private void makeRoom(int length) {
        if (position + length > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(position + length, 2 * bytes.length));
        }
    }
}
