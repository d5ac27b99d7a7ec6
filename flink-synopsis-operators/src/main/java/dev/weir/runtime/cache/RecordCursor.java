package dev.weir.runtime.cache;

import dev.weir.core.value.Tuple;
import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.util.Preconditions;

/**
 * Reads and writes the entries of a page of records. Savepoints hold this format.
 *
 * <p>An entry is the top byte of its key's hash, the length of the rest, its deadline, its key and
 * the cells of its record, of which the first counts from the deadline. A key is the number of
 * words in its binary row, and those words. All numbers have seven bits in a byte, lowest first,
 * and deadlines and cells have their sign in the lowest bit. So an id with a lifetime takes about
 * 22 bytes. A page that the backend has been given is never changed.
 */
final class RecordCursor {
    static final byte[] EMPTY_PAGE = {};

    private static final int LONGEST_NUMBER = 10;
    private static final int CACHE_LINE = 64;

    private byte[] page = EMPTY_PAGE;
    private int start;
    private int body;
    private int end;

    /** Where the next number is read. */
    private int at;

    /** The key that is looked for, and behind it an entry in the making. */
    private byte[] buffer = new byte[64];

    private int keyLength;
    private int hash;

    /** Sets the key that {@link #find} and {@link #with} are about, and returns its hash. */
    int lookFor(BinaryRowData key) {
        Preconditions.checkArgument(key.getSizeInBytes() % Long.BYTES == 0, "A key lacks padding.");
        int words = key.getSizeInBytes() / Long.BYTES;
        reserve((words + 1) * LONGEST_NUMBER);
        int length = write(words, buffer, 0);
        for (int i = 0; i < words; i++) {
            long word =
                    BinarySegmentUtils.getLong(key.getSegments(), key.getOffset() + i * Long.BYTES);
            length = write(word, buffer, length);
        }
        keyLength = length;
        hash = Hashes.of(buffer, 0, length);
        return hash;
    }

    /** Goes before the first entry. */
    void open(byte[] other) {
        page = other;
        at = touch(other);
        start = 0;
        end = 0;
    }

    /** A search would wait for each line of the processor's cache in turn. These loads overlap. */
    static int touch(byte[] page) {
        int sum = 0;
        for (int i = 0; i < page.length; i += CACHE_LINE) {
            sum += page[i];
        }
        return sum;
    }

    /** Returns false behind the last entry, where it stands on one of no length. */
    boolean next() {
        start = end;
        if (start == page.length) {
            return false;
        }
        at = start + 1;
        int length = (int) read();
        body = at;
        end = body + length;
        return true;
    }

    boolean find(byte[] in) {
        open(in);
        while (next()) {
            if (page[start] == tag()) {
                due();
                if (at + keyLength <= end
                        && Arrays.equals(page, at, at + keyLength, buffer, 0, keyLength)) {
                    return true;
                }
            }
        }
        return false;
    }

    int length() {
        return end - start;
    }

    long due() {
        at = body;
        return signed(read());
    }

    int hash() {
        due();
        int from = at;
        skipKey();
        return Hashes.of(page, from, at - from);
    }

    BinaryRowData key(int fields) {
        due();
        MemorySegment words = MemorySegmentFactory.wrap(new byte[(int) read() * Long.BYTES]);
        for (int offset = 0; offset < words.size(); offset += Long.BYTES) {
            words.putLong(offset, read());
        }
        BinaryRowData key = new BinaryRowData(fields);
        key.pointTo(words, 0, words.size());
        return key;
    }

    Tuple record() {
        long due = due();
        skipKey();
        int size = 0;
        for (int i = at; i < end; i++) {
            size += page[i] >= 0 ? 1 : 0;
        }
        Tuple record = new Tuple(size);
        for (int i = 0; i < size; i++) {
            record.set(i, signed(read()) + (i == 0 ? due : 0));
        }
        return record;
    }

    /** The page with another entry in the place of this one. It is a copy unless it may change. */
    byte[] with(long due, Tuple record, boolean mayChange) {
        reserve(2 * keyLength + (record.size() + 1) * LONGEST_NUMBER);
        int to = write(unsigned(due), buffer, keyLength);
        System.arraycopy(buffer, 0, buffer, to, keyLength);
        to += keyLength;
        for (int i = 0; i < record.size(); i++) {
            to = write(unsigned(record.getLong(i) - (i == 0 ? due : 0)), buffer, to);
        }
        int length = to - keyLength;
        int lengthBytes = (Integer.SIZE + 6 - Integer.numberOfLeadingZeros(length)) / 7;
        int whole = 1 + lengthBytes + length;
        byte[] changed = mayChange && whole == length() ? page : withGap(whole);
        changed[start] = tag();
        System.arraycopy(buffer, keyLength, changed, write(length, changed, start + 1), length);
        return changed;
    }

    /** The page with so many zeros in the place of this entry. */
    byte[] withGap(int length) {
        byte[] changed = new byte[page.length - length() + length];
        System.arraycopy(page, 0, changed, 0, start);
        System.arraycopy(page, end, changed, start + length, page.length - end);
        return changed;
    }

    /** The entries of a page whose hashes have a bit set, or those that have not. */
    byte[] half(byte[] whole, int bit, boolean isSet) {
        byte[] half = new byte[whole.length];
        int length = 0;
        for (open(whole); next(); ) {
            if (((hash() & bit) != 0) == isSet) {
                System.arraycopy(page, start, half, length, length());
                length += length();
            }
        }
        return Arrays.copyOf(half, length);
    }

    private byte tag() {
        return (byte) (hash >>> 24);
    }

    private void skipKey() {
        for (long words = read(); words > 0; words--) {
            read();
        }
    }

    private void reserve(int length) {
        if (buffer.length < length) {
            buffer = Arrays.copyOf(buffer, length);
        }
    }

    private long read() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = page[at++];
            number |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return number;
            }
        }
    }

    /** Returns where the number ends. */
    private static int write(long number, byte[] into, int from) {
        int to = from;
        long rest = number;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            into[to++] = (byte) (rest | 0x80);
        }
        into[to] = (byte) rest;
        return to + 1;
    }

    private static long unsigned(long number) {
        return (number << 1) ^ (number >> 63);
    }

    private static long signed(long number) {
        return (number >>> 1) ^ -(number & 1);
    }
}
