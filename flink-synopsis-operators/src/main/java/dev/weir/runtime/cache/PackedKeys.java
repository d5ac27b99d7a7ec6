package dev.weir.runtime.cache;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;

/**
 * Writes a key that has long strings in few bytes, so that its page of records stays in memory.
 * Savepoints hold this format. It knows no types, and gives back the very bytes of any row.
 *
 * <p>Each field is a byte for its form, and then a number or a text. A text is its length, and its
 * characters in the bits of the first alphabet that has them all. That of a UUID has neither length
 * nor dashes, and so takes 16 bytes.
 */
final class PackedKeys {
    private static final byte[][] ALPHABETS = new byte[4][];
    private static final int[] BITS = {4, 4, 6, 8};

    /** For each alphabet and character, its place there. */
    private static final byte[][] CODES = new byte[BITS.length][256];

    /** For each character, a bit for each alphabet that has it. */
    private static final byte[] FOUND_IN = new byte[256];

    // Any other form is the number of an alphabet.
    private static final int DASHED = 16;
    private static final int NUMBER = 32;

    private static final int UUID_LENGTH = 36;
    private static final int[] DASHES = {8, 13, 18, 23};

    static {
        ALPHABETS[0] = ascii("0123456789abcdef");
        ALPHABETS[1] = ascii("0123456789ABCDEF");
        ALPHABETS[2] = ascii("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_");
        ALPHABETS[3] = new byte[256];
        for (int i = 0; i < 256; i++) {
            ALPHABETS[3][i] = (byte) i;
        }
        for (int alphabet = 0; alphabet < ALPHABETS.length; alphabet++) {
            for (int code = 0; code < ALPHABETS[alphabet].length; code++) {
                int character = ALPHABETS[alphabet][code] & 0xFF;
                CODES[alphabet][character] = (byte) code;
                FOUND_IN[character] |= (byte) (1 << alphabet);
            }
        }
    }

    private final int fields;
    private final int fixedBytes;

    /** A copy of the row that is packed, or the one that is unpacked. */
    private byte[] row = new byte[64];

    private MemorySegment words = MemorySegmentFactory.wrap(row);

    PackedKeys(int fields) {
        this.fields = fields;
        fixedBytes = BinaryRowData.calculateFixPartSizeInBytes(fields);
    }

    private static byte[] ascii(String characters) {
        return characters.getBytes(StandardCharsets.US_ASCII);
    }

    /** Returns false, with some bytes written, if the key has no texts or cannot be packed. */
    boolean pack(BinaryRowData key, VarintBuffer out) {
        int size = key.getSizeInBytes();
        if (size == fixedBytes) {
            return false;
        }
        reserve(size);
        BinarySegmentUtils.copyToBytes(key.getSegments(), key.getOffset(), row, 0, size);
        int field = fixedBytes - fields * Long.BYTES;
        if (!isZero(0, field)) {
            return false;
        }
        int text = fixedBytes;
        for (; field < fixedBytes; field += Long.BYTES) {
            long word = words.getLong(field);
            int length = (int) word;
            if (word >>> Integer.SIZE == text
                    && length >= 0
                    && length <= size - text
                    && isZero(text + length, padded(text + length))) {
                packText(text, length, out);
                text = padded(text + length);
            } else {
                out.write(NUMBER);
                out.write(word);
            }
        }
        return text == size;
    }

    private void packText(int from, int length, VarintBuffer out) {
        boolean isDashed = length == UUID_LENGTH;
        for (int dash : DASHES) {
            isDashed = isDashed && row[from + dash] == '-';
        }
        int end = from + length;
        for (int i = DASHES.length - 1; isDashed && i >= 0; i--) {
            int dash = from + DASHES[i];
            System.arraycopy(row, dash + 1, row, dash, --end - dash);
        }
        int alphabets = -1;
        for (int i = from; i < end; i++) {
            alphabets &= FOUND_IN[row[i] & 0xFF];
        }
        int alphabet = Integer.numberOfTrailingZeros(alphabets);
        out.write(alphabet | (isDashed ? DASHED : 0));
        if (!isDashed) {
            out.write(length);
        }
        byte[] codes = CODES[alphabet];
        int bits = BITS[alphabet];
        out.reserve(length);
        byte[] bytes = out.bytes;
        int at = out.at;
        int held = 0;
        int heldBits = 0;
        for (int i = from; i < end; i++) {
            held |= (codes[row[i] & 0xFF] & 0xFF) << heldBits;
            heldBits += bits;
            if (heldBits >= Byte.SIZE) {
                bytes[at++] = (byte) held;
                held >>>= Byte.SIZE;
                heldBits -= Byte.SIZE;
            }
        }
        if (heldBits > 0) {
            bytes[at++] = (byte) held;
        }
        out.at = at;
    }

    BinaryRowData unpack(VarintBuffer in) {
        reserve(fixedBytes);
        int field = fixedBytes - fields * Long.BYTES;
        Arrays.fill(row, 0, field, (byte) 0);
        int size = fixedBytes;
        for (; field < fixedBytes; field += Long.BYTES) {
            int form = (int) in.read();
            if (form == NUMBER) {
                words.putLong(field, in.read());
                continue;
            }
            int length = (form & DASHED) != 0 ? UUID_LENGTH : (int) in.read();
            reserve(padded(size + length));
            words.putLong(field, (long) size << Integer.SIZE | length);
            unpackText(in, form, size, length);
            Arrays.fill(row, size + length, padded(size + length), (byte) 0);
            size = padded(size + length);
        }
        BinaryRowData key = new BinaryRowData(fields);
        key.pointTo(MemorySegmentFactory.wrap(Arrays.copyOf(row, size)), 0, size);
        return key;
    }

    private void unpackText(VarintBuffer in, int form, int from, int length) {
        boolean isDashed = (form & DASHED) != 0;
        byte[] alphabet = ALPHABETS[form & ~DASHED];
        int bits = BITS[form & ~DASHED];
        int end = from + length - (isDashed ? DASHES.length : 0);
        int held = 0;
        int heldBits = 0;
        for (int i = from; i < end; i++) {
            if (heldBits < bits) {
                held |= (in.bytes[in.at++] & 0xFF) << heldBits;
                heldBits += Byte.SIZE;
            }
            row[i] = alphabet[held & (alphabet.length - 1)];
            held >>>= bits;
            heldBits -= bits;
        }
        for (int i = 0; isDashed && i < DASHES.length; i++) {
            int dash = from + DASHES[i];
            System.arraycopy(row, dash, row, dash + 1, end++ - dash);
            row[dash] = '-';
        }
    }

    private boolean isZero(int from, int to) {
        int any = 0;
        for (int i = from; i < to; i++) {
            any |= row[i];
        }
        return any == 0;
    }

    private static int padded(int length) {
        return (length + Long.BYTES - 1) & -Long.BYTES;
    }

    private void reserve(int size) {
        if (row.length < size) {
            row = Arrays.copyOf(row, 2 * size);
            words = MemorySegmentFactory.wrap(row);
        }
    }
}
