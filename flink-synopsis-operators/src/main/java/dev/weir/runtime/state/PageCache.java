package dev.weir.runtime.state;

import static dev.weir.runtime.state.KeyIndex.NONE;

import dev.weir.core.tree.Page;
import dev.weir.core.tree.PageStore;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The cached pages of all keys, as entries of a {@link KeyIndex}. Null is a page that is gone. */
final class PageCache<K> {
    // The flags of an entry.
    private static final int CACHED = 1;
    private static final int USED = 2;
    private static final int DIRTY = 4;
    private static final int STORED = 8;

    private final KeyIndex<K> index;
    private final boolean weighsPages;
    private @Nullable Page[] pages = {};
    private byte[] flags = {};

    /** A key that is read back from its bytes can be of another class, with another hash. */
    private short[] keyGroups = {};

    private long bytes;
    private int hand;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping reads.
    private int touched;

    /** Takes whether the pages count towards its bytes, beside the entries. */
    PageCache(CurrentKey<K> key, boolean weighsPages) {
        index = new KeyIndex<>(key);
        this.weighsPages = weighsPages;
    }

    long bytes() {
        return bytes;
    }

    /** All entries are below this. */
    int capacity() {
        return flags.length;
    }

    /** The entry of a page of the current key, or {@code NONE}. */
    int find(long id) {
        return index.find(id);
    }

    /** Adds the version that the backend has of a page of the current key. */
    int admit(long id, @Nullable Page stored, int keyGroup) {
        int entry = index.add(id);
        if (entry == pages.length) {
            pages = Arrays.copyOf(pages, index.capacity());
            flags = Arrays.copyOf(flags, pages.length);
            keyGroups = Arrays.copyOf(keyGroups, pages.length);
        }
        pages[entry] = stored;
        flags[entry] = (byte) (CACHED | USED | (stored == null ? 0 : STORED));
        keyGroups[entry] = (short) keyGroup;
        bytes += index.weightOf(entry) + weightOf(stored);
        return entry;
    }

    @Nullable Page use(int entry) {
        flags[entry] |= USED;
        return pages[entry];
    }

    void set(int entry, @Nullable Page page) {
        bytes += weightOf(page) - weightOf(pages[entry]);
        pages[entry] = page;
        int stored = flags[entry] & STORED;
        flags[entry] = (byte) (CACHED | USED | stored | (stored == 0 && page == null ? 0 : DIRTY));
    }

    /** Returns the page, which the backend must then be given. */
    @Nullable Page clean(int entry) {
        int stored = pages[entry] == null ? 0 : STORED;
        flags[entry] = (byte) ((flags[entry] & ~(DIRTY | STORED)) | stored);
        return pages[entry];
    }

    boolean isDirty(int entry) {
        return (flags[entry] & DIRTY) != 0;
    }

    /** Whether the backend has a version. If not, it needs no tombstone. */
    boolean isStored(int entry) {
        return (flags[entry] & STORED) != 0;
    }

    long idOf(int entry) {
        return index.numberOf(entry);
    }

    K keyOf(int entry) {
        return index.keyOf(entry);
    }

    int keyGroupOf(int entry) {
        return keyGroups[entry];
    }

    /** An entry that has not been used since the hand last came by. It must not be empty. */
    int nextIdle() {
        while (true) {
            hand = (hand + 1) % flags.length;
            if ((flags[hand] & (CACHED | USED)) == CACHED) {
                return hand;
            }
            flags[hand] &= ~USED;
        }
    }

    void evict(int entry) {
        bytes -= index.weightOf(entry) + weightOf(pages[entry]);
        pages[entry] = null;
        flags[entry] = 0;
        index.remove(entry);
        index.free(entry);
    }

    /** In short loops the misses overlap, where each key alone would wait for four in a row. */
    void prefetchRoots(int[] keyHashes, int count) {
        for (int i = 0; i < count; i++) {
            keyHashes[i] = index.guess(keyHashes[i], PageStore.ROOT);
        }
        for (int i = 0; i < count; i++) {
            int entry = keyHashes[i];
            Page page = entry == NONE ? null : pages[entry];
            if (page != null) {
                touched += index.keyHashOf(entry) + flags[entry] + page.weight();
            }
        }
    }

    private int weightOf(@Nullable Page page) {
        return weighsPages && page != null ? page.weight() : 0;
    }
}
