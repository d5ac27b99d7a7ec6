package dev.weir.runtime.cache;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Varints;
import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.util.Preconditions;

/**
 * Reads and writes the entries of a page of records.
 *
 * <p>An entry is the top byte of its key's hash, the length of the rest, its deadline, its key and
 * the cells of its record, of which the first counts from the deadline. All numbers are {@link
 * Varints}, and deadlines and cells are signed. So an id with a lifetime takes about 22 bytes, and
 * a UUID 34. Savepoints hold this format. In memory, the first byte begins one of the {@link
 * EntryHeads}.
 *
 * <p>A plain key is the number of words in its binary row, and those words. A key that has one of
 * the {@link PackedKeys} is written as a zero, the length of that, and that. Older pages have it
 * plain, so the hash is always of the plain key.
 */
final class RecordCursor {
    static final byte[] EMPTY_PAGE = {};

    private static final int PACKED = 0;
    private static final int CACHE_LINE = 64;

    private final int fields;
    private final PackedKeys packer;

    /** The page, and where its next number is read. */
    private final VarintBuffer in = new VarintBuffer();

    private int start;
    private int headLength;
    private int body;
    private int end;

    // The key that is looked for.
    private final VarintBuffer plain = new VarintBuffer();
    private final VarintBuffer packed = new VarintBuffer();
    private boolean isPacked;
    private int hash;

    private final VarintBuffer scratch = new VarintBuffer();

    RecordCursor(int fields) {
        this.fields = fields;
        packer = new PackedKeys(fields);
    }

    /** Sets the key that {@link #find} and {@link #with} are about, and returns its hash. */
    int lookFor(BinaryRowData key) {
        Preconditions.checkArgument(key.getSizeInBytes() % Long.BYTES == 0, "A key lacks padding.");
        packed.at = 0;
        isPacked = packer.pack(key, packed);
        hash = hashOf(key, plain);
        return hash;
    }

    /** Leaves the plain key in a buffer. */
    private static int hashOf(BinaryRowData key, VarintBuffer out) {
        MemorySegment[] bytes = key.getSegments();
        out.at = 0;
        out.write(key.getSizeInBytes() / Long.BYTES);
        for (int i = 0; i < key.getSizeInBytes(); i += Long.BYTES) {
            out.write(BinarySegmentUtils.getLong(bytes, key.getOffset() + i));
        }
        return Hashes.of(out.bytes, 0, out.at);
    }

    /** Goes before the first entry. */
    void open(byte[] page) {
        in.bytes = page;
        in.at = touch(page);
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
        if (start == in.bytes.length) {
            headLength = 0;
            return false;
        }
        in.at = EntryHeads.end(in.bytes, start);
        headLength = in.at - start;
        int length = (int) in.read();
        body = in.at;
        end = body + length;
        return true;
    }

    boolean find(byte[] page) {
        open(page);
        while (next()) {
            if (page[start] == tag() && hasKey()) {
                return true;
            }
        }
        return false;
    }

    private boolean hasKey() {
        if (!goToKey()) {
            return isNext(plain);
        }
        return isPacked && in.read() == packed.at && isNext(packed);
    }

    private boolean isNext(VarintBuffer key) {
        return in.at + key.at <= end
                && Arrays.equals(in.bytes, in.at, in.at + key.at, key.bytes, 0, key.at);
    }

    /** Returns whether the key is packed, and is then before its length. */
    private boolean goToKey() {
        due();
        boolean isMarked = in.bytes[in.at] == PACKED;
        in.at += isMarked ? 1 : 0;
        return isMarked;
    }

    int length() {
        return end - start;
    }

    int traces() {
        return EntryHeads.traces(in.bytes, start);
    }

    int lengthOfCopies() {
        return headLength == 0 ? 0 : headLength - EntryHeads.LEAST;
    }

    void giveCopiesTo(CachedKey key) {
        ValueCopies.read(in.bytes, start + EntryHeads.LEAST, start + headLength, key);
    }

    long due() {
        in.at = body;
        return in.readSigned();
    }

    int hash() {
        if (goToKey()) {
            return hashOf(key(), scratch);
        }
        int from = in.at;
        skipKey();
        return Hashes.of(in.bytes, from, in.at - from);
    }

    BinaryRowData key() {
        if (goToKey()) {
            in.read();
            return packer.unpack(in);
        }
        MemorySegment words = MemorySegmentFactory.wrap(new byte[(int) in.read() * Long.BYTES]);
        for (int offset = 0; offset < words.size(); offset += Long.BYTES) {
            words.putLong(offset, in.read());
        }
        BinaryRowData key = new BinaryRowData(fields);
        key.pointTo(words, 0, words.size());
        return key;
    }

    Tuple record() {
        long due = due();
        skipKey();
        int size = 0;
        for (int i = in.at; i < end; i++) {
            size += in.bytes[i] >= 0 ? 1 : 0;
        }
        Tuple record = new Tuple(size);
        for (int i = 0; i < size; i++) {
            record.set(i, in.readSigned() + (i == 0 ? due : 0));
        }
        return record;
    }

    /** The page with another entry in the place of this one. It changes in place if that fits. */
    byte[] with(long due, Tuple record, int traces, VarintBuffer copies) {
        scratch.at = 0;
        scratch.writeSigned(due);
        if (isPacked) {
            scratch.write(PACKED);
            scratch.write(packed.at);
        }
        VarintBuffer key = isPacked ? packed : plain;
        scratch.append(key.bytes, key.at);
        for (int i = 0; i < record.size(); i++) {
            scratch.writeSigned(record.getLong(i) - (i == 0 ? due : 0));
        }
        int length = scratch.at;
        int lengthBytes = (Integer.SIZE + 6 - Integer.numberOfLeadingZeros(length)) / 7;
        int head = EntryHeads.LEAST + copies.at;
        int whole = head + lengthBytes + length;
        byte[] changed = whole == length() ? in.bytes : withGap(whole);
        EntryHeads.write(changed, start, tag(), traces, copies);
        int to = Varints.write(length, changed, start + head);
        System.arraycopy(scratch.bytes, 0, changed, to, length);
        return changed;
    }

    /** The page with so many zeros in the place of this entry. */
    byte[] withGap(int length) {
        byte[] page = in.bytes;
        byte[] changed = new byte[page.length - length() + length];
        System.arraycopy(page, 0, changed, 0, start);
        System.arraycopy(page, end, changed, start + length, page.length - end);
        return changed;
    }

    /** The entries of a page whose hashes lack a bit, and those that have it. */
    byte[][] halves(byte[] whole, int bit) {
        byte[][] halves = new byte[2][whole.length];
        int[] lengths = new int[2];
        for (open(whole); next(); ) {
            int half = (hash() & bit) == 0 ? 0 : 1;
            System.arraycopy(whole, start, halves[half], lengths[half], length());
            lengths[half] += length();
        }
        Arrays.setAll(halves, half -> Arrays.copyOf(halves[half], lengths[half]));
        return halves;
    }

    private byte tag() {
        return (byte) (hash >>> 24);
    }

    private void skipKey() {
        if (goToKey()) {
            int length = (int) in.read();
            in.at += length;
            return;
        }
        for (long words = in.read(); words > 0; words--) {
            in.read();
        }
    }
}
