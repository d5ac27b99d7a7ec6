package dev.weir.runtime.cache;

import java.util.Arrays;

/**
 * The small values of a key that leaves the cache, which stay beside its record in memory. They
 * take a tenth of what the cached key did, and spare its next row a read. Each is the number of its
 * state, and the length and the bytes of its slot in a {@link BytesValueState}.
 */
final class ValueCopies {
    /** Their length is one byte. */
    private static final int MOST_BYTES = Byte.MAX_VALUE;

    private ValueCopies() {}

    /** Takes a key whose values the backend has been given, as bytes. */
    static void write(CachedKey key, int states, VarintBuffer out) {
        for (int state = 0; state < Math.min(states, Byte.MAX_VALUE); state++) {
            if (key.slot(state) instanceof byte[] slot && out.at + 2 + slot.length <= MOST_BYTES) {
                out.write(state);
                out.write(slot.length);
                out.append(slot, slot.length);
            }
        }
    }

    /** Gives them to a key that has just been loaded. */
    static void read(byte[] page, int from, int to, CachedKey key) {
        for (int at = from; at < to; at += 2 + page[at + 1]) {
            byte[] slot = Arrays.copyOfRange(page, at + 2, at + 2 + page[at + 1]);
            // It has yet to be updated often.
            slot[0] &= Cell.STORED | Cell.ABSENT;
            key.setSlot(page[at], slot);
            key.weight += BytesValueState.weightOf(slot);
            // They would be out of date if the key left without a write of its record.
            key.isRecordDirty = true;
        }
    }
}
