package dev.weir.runtime.state;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Gives small numbers, its entries, to pairs of a key and a long, such as a time or a page's id.
 *
 * <p>A map of objects misses the processor's cache four times to compare a SQL key, all over the
 * heap. This holds short keys in one array, and nothing of them is left for the collector.
 */
final class KeyIndex<K> {
    static final int NONE = -1;

    /** What an entry takes here, and in two or three arrays of its owner, with room to grow. */
    static final int BYTES_PER_ENTRY = 128;

    // A record has the long, the hashes of the key and of the pair, and the key's words.
    private static final int HASH = 1;
    private static final int KEY = 2;
    private static final int STRIDE = KEY + CurrentKey.WORDS;

    private static final int FIRST_CAPACITY = 16;

    private final CurrentKey<K> key;

    /** A hash in the upper half and one more than its entry in the lower, or zero. */
    private long[] slots = new long[2 * FIRST_CAPACITY];

    private long[] records = new long[STRIDE * FIRST_CAPACITY];
    private @Nullable Object[] wide = new Object[FIRST_CAPACITY];
    private boolean hasWide;
    private int used;

    /** The record of a free entry starts with the next. */
    private int firstFree = NONE;

    KeyIndex(CurrentKey<K> key) {
        this.key = key;
    }

    /** All entries are below this. */
    int capacity() {
        return wide.length;
    }

    /** The entry of the current key with a long, or {@link #NONE}. */
    int find(long number) {
        int hash = hashOf(key.hash(), number);
        int mask = slots.length - 1;
        for (int at = hash & mask; slots[at] != 0; at = (at + 1) & mask) {
            int entry = (int) slots[at] - 1;
            if (hashIn(slots[at]) == hash
                    && numberOf(entry) == number
                    && key.is(records, entry * STRIDE + KEY, wideOf(entry))) {
                return entry;
            }
        }
        return NONE;
    }

    /** Takes a long that the current key has no entry with. */
    int add(long number) {
        int entry = enter(number, key.hash());
        setWide(entry, key.copyTo(records, entry * STRIDE + KEY));
        return entry;
    }

    /** Adds an entry of another index. */
    int add(KeyIndex<K> other, int its) {
        int entry = enter(other.numberOf(its), other.keyHashOf(its));
        System.arraycopy(
                other.records, its * STRIDE + KEY, records, entry * STRIDE + KEY, CurrentKey.WORDS);
        setWide(entry, other.wideOf(its));
        return entry;
    }

    long numberOf(int entry) {
        return records[entry * STRIDE];
    }

    int keyHashOf(int entry) {
        return hashIn(records[entry * STRIDE + HASH]);
    }

    /** The entry in the first place where a pair would be looked for. It may be any, or none. */
    int guess(int keyHash, long number) {
        return (int) slots[hashOf(keyHash, number) & (slots.length - 1)] - 1;
    }

    K keyOf(int entry) {
        return key.keyOf(records, entry * STRIDE + KEY, wideOf(entry));
    }

    /** Spares the key of an entry its serialization, just after it has been selected. */
    void noteSelected(int entry) {
        if (wideOf(entry) == null) {
            key.assume(records, entry * STRIDE + KEY, keyHashOf(entry));
        }
    }

    int weightOf(int entry) {
        Object own = wideOf(entry);
        return BYTES_PER_ENTRY + (own == null ? 0 : key.weightOf(own));
    }

    /** Forgets the key of an entry, which is not given out again until it is freed. */
    void remove(int entry) {
        int mask = slots.length - 1;
        int gap = (int) records[entry * STRIDE + HASH] & mask;
        while ((int) slots[gap] != entry + 1) {
            gap = (gap + 1) & mask;
        }
        // No search may end at the gap before it has come to its entry.
        for (int at = (gap + 1) & mask; slots[at] != 0; at = (at + 1) & mask) {
            if (((at - hashIn(slots[at])) & mask) >= ((at - gap) & mask)) {
                slots[gap] = slots[at];
                gap = at;
            }
        }
        slots[gap] = 0;
        setWide(entry, null);
    }

    /** Takes an entry that has been removed. */
    void free(int entry) {
        records[entry * STRIDE] = firstFree;
        firstFree = entry;
    }

    private int enter(long number, int keyHash) {
        int hash = hashOf(keyHash, number);
        int entry = firstFree;
        if (entry != NONE) {
            firstFree = (int) numberOf(entry);
        } else {
            if (used == capacity()) {
                grow();
            }
            entry = used++;
        }
        records[entry * STRIDE] = number;
        records[entry * STRIDE + HASH] =
                (long) keyHash << Integer.SIZE | Integer.toUnsignedLong(hash);
        insert((long) hash << Integer.SIZE | (entry + 1));
        return entry;
    }

    private void grow() {
        records = Arrays.copyOf(records, Math.multiplyExact(2, records.length));
        wide = Arrays.copyOf(wide, 2 * wide.length);
        long[] old = slots;
        slots = new long[2 * old.length];
        for (long slot : old) {
            if (slot != 0) {
                insert(slot);
            }
        }
    }

    private void insert(long slot) {
        int at = hashIn(slot) & (slots.length - 1);
        while (slots[at] != 0) {
            at = (at + 1) & (slots.length - 1);
        }
        slots[at] = slot;
    }

    private @Nullable Object wideOf(int entry) {
        return hasWide ? wide[entry] : null;
    }

    private void setWide(int entry, @Nullable Object own) {
        hasWide |= own != null;
        if (hasWide) {
            wide[entry] = own;
        }
    }

    private static int hashOf(int keyHash, long number) {
        long sum = (keyHash * 0xBF58476D1CE4E5B9L + number) * 0x9E3779B97F4A7C15L;
        return (int) (((sum ^ (sum >>> 29)) * 0xBF58476D1CE4E5B9L) >>> Integer.SIZE);
    }

    private static int hashIn(long slot) {
        return (int) (slot >>> Integer.SIZE);
    }
}
