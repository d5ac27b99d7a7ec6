package dev.weir.runtime.check;

import dev.weir.core.relation.StableHash;
import dev.weir.core.value.Value;
import java.util.Arrays;
import java.util.stream.LongStream;

/** A set of values, of which each takes at most 32 bytes, however long it is. */
final class Fingerprints {
    private static final long FREE = 0;

    private long[] slots = new long[16];
    private int size;

    /** Savepoints hold these. Two values that share one are counted once, which costs no row. */
    static long of(Value value) {
        long hash =
                StableHash.of(0, value.isNumber() ? value.number().toByteArray() : value.bytes());
        return hash == FREE ? 1 : hash;
    }

    int size() {
        return size;
    }

    boolean contains(long fingerprint) {
        return slots[slotOf(fingerprint)] != FREE;
    }

    void add(long fingerprint) {
        int slot = slotOf(fingerprint);
        if (slots[slot] != FREE) {
            return;
        }
        slots[slot] = fingerprint;
        if (++size * 2 > slots.length) {
            long[] held = stream().toArray();
            slots = new long[slots.length * 2];
            for (long each : held) {
                slots[slotOf(each)] = each;
            }
        }
    }

    LongStream stream() {
        return Arrays.stream(slots).filter(slot -> slot != FREE);
    }

    private int slotOf(long fingerprint) {
        int slot = (int) fingerprint & (slots.length - 1);
        while (slots[slot] != FREE && slots[slot] != fingerprint) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }
}
