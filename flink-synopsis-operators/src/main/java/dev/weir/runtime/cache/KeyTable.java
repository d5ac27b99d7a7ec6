package dev.weir.runtime.cache;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.jspecify.annotations.Nullable;

/**
 * A hash table of cached keys, which touches no key but the one that it finds. A row's bytes are
 * three references away from it, and each is a miss in the processor's cache. So a key of one or
 * two numbers or times is compared by a copy of them.
 */
final class KeyTable {
    private static final int LONG_KEY = -1;
    private static final int FREE = 0;

    private static final int LOOKAHEAD = 32;

    private int[] hashes = new int[16];
    private @Nullable CachedKey[] keys = new CachedKey[16];
    private int size;

    /** The keys as they were when the hand began its round: their order, above their hashes. */
    private long[] round = {};

    private int hand;

    /** Keeps the compiler from dropping loads that only fill the processor's cache. */
    @SuppressWarnings("UnusedVariable")
    private long touched;

    // The key that was last looked for.
    private int hash;
    private int head;
    private long first;
    private long second;

    int size() {
        return size;
    }

    @Nullable CachedKey get(RowData key) {
        read(key);
        int mask = hashes.length - 1;
        for (int at = hash & mask; hashes[at] != FREE; at = (at + 1) & mask) {
            if (hashes[at] == hash && matches(Objects.requireNonNull(keys[at]), key)) {
                return keys[at];
            }
        }
        return null;
    }

    private boolean matches(CachedKey cached, RowData key) {
        return cached.head == head
                && (head == LONG_KEY
                        ? cached.key.equals(key)
                        : cached.first == first && cached.second == second);
    }

    private void read(RowData key) {
        if (key instanceof BinaryRowData row) {
            int words = row.getSizeInBytes() / Long.BYTES;
            if (words == 2 || words == 3) {
                MemorySegment[] bytes = row.getSegments();
                int start = row.getOffset();
                // The header of so few fields has only its first two bytes in use.
                head = (BinarySegmentUtils.getShort(bytes, start) & 0xFFFF) * 4 + words;
                first = BinarySegmentUtils.getLong(bytes, start + Long.BYTES);
                second = words == 2 ? 0 : BinarySegmentUtils.getLong(bytes, start + 2 * Long.BYTES);
                hash = (int) Hashes.mix(Hashes.mix(Hashes.mix(first) + second)) | Integer.MIN_VALUE;
                return;
            }
        }
        head = LONG_KEY;
        hash = (int) Hashes.mix(key.hashCode()) | Integer.MIN_VALUE;
    }

    /** Takes the key that {@link #get} has just missed. */
    void add(CachedKey key) {
        key.hash = hash;
        key.head = head;
        key.first = first;
        key.second = second;
        if (2 * ++size > hashes.length) {
            int[] oldHashes = hashes;
            @Nullable CachedKey[] oldKeys = keys;
            hashes = new int[2 * oldHashes.length];
            keys = new CachedKey[hashes.length];
            for (int at = 0; at < oldHashes.length; at++) {
                if (oldHashes[at] != FREE) {
                    insert(oldHashes[at], oldKeys[at]);
                }
            }
        }
        insert(hash, key);
    }

    private void insert(int itsHash, @Nullable CachedKey key) {
        int at = itsHash & (hashes.length - 1);
        while (hashes[at] != FREE) {
            at = (at + 1) & (hashes.length - 1);
        }
        hashes[at] = itsHash;
        keys[at] = key;
    }

    @SuppressWarnings("ReferenceEquality")
    void remove(CachedKey key) {
        int mask = hashes.length - 1;
        int gap = key.hash & mask;
        while (Objects.requireNonNull(keys[gap]) != key) {
            gap = (gap + 1) & mask;
        }
        // No search may end at the gap before it has come to its key.
        for (int at = (gap + 1) & mask; hashes[at] != FREE; at = (at + 1) & mask) {
            if (((at - hashes[at]) & mask) >= ((at - gap) & mask)) {
                hashes[gap] = hashes[at];
                keys[gap] = keys[at];
                gap = at;
            }
        }
        hashes[gap] = FREE;
        keys[gap] = null;
        size--;
    }

    /**
     * Removes a key that has not been used since the hand last came by. There must be another. The
     * hand goes in about the backend's order, so that keys which leave together lie near each
     * other.
     */
    CachedKey removeIdle(@Nullable CachedKey spared, ToLongFunction<CachedKey> touch) {
        while (true) {
            if (hand == round.length) {
                beginRound();
            }
            if (hand % LOOKAHEAD == 0) {
                lookAhead(touch);
            }
            CachedKey each = otherWith((int) round[hand++], spared);
            if (each != null && !each.wasUsed) {
                remove(each);
                return each;
            } else if (each != null) {
                each.wasUsed = false;
            }
        }
    }

    /** Idle keys are far out in memory. In short loops, the waits for several of them overlap. */
    private void lookAhead(ToLongFunction<CachedKey> touch) {
        int count = Math.min(LOOKAHEAD, round.length - hand);
        int mask = hashes.length - 1;
        for (int i = 0; i < count; i++) {
            int at = (int) round[hand + i] & mask;
            touched += hashes[at] + (keys[at] == null ? 0 : 1);
        }
        @Nullable CachedKey[] next = new CachedKey[count];
        for (int i = 0; i < count; i++) {
            next[i] = otherWith((int) round[hand + i], null);
        }
        for (CachedKey each : next) {
            touched += each == null ? 0 : each.keyGroup + each.second;
        }
        for (CachedKey each : next) {
            touched += each == null || each.wasUsed ? 0 : touch.applyAsLong(each);
        }
    }

    private void beginRound() {
        round = new long[size];
        int count = 0;
        for (CachedKey each : keys) {
            if (each != null) {
                long order =
                        (long) each.keyGroup << Short.SIZE
                                | Character.reverseBytes((char) each.first);
                round[count++] = order << Integer.SIZE | Integer.toUnsignedLong(each.hash);
            }
        }
        Arrays.sort(round);
        hand = 0;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable CachedKey otherWith(int itsHash, @Nullable CachedKey spared) {
        int at = itsHash & (hashes.length - 1);
        while (hashes[at] != FREE && (hashes[at] != itsHash || keys[at] == spared)) {
            at = (at + 1) & (hashes.length - 1);
        }
        return keys[at];
    }

    List<CachedKey> those(Predicate<CachedKey> test) {
        List<CachedKey> found = new ArrayList<>();
        for (CachedKey each : keys) {
            if (each != null && test.test(each)) {
                found.add(each);
            }
        }
        return found;
    }
}
