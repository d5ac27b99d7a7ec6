package dev.weir.runtime.cache;

import java.util.Arrays;
import java.util.BitSet;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * The pages of records of one key group, some of which are in memory. They are addressed by linear
 * hashing (Litwin, 1980): the group grows by splitting one page, shrinks by merging its last, and
 * needs only their number to find a key. So each page is stored, even if it is empty, unless the
 * whole group is.
 */
final class GroupPages {
    /** A larger page costs more to search and to write, and a smaller one more to keep track of. */
    private static final int USUAL_LOAD = 384;

    private static final int BYTES_PER_ARRAY = 20;

    /** A page's reference and deadline, with room to grow. */
    private static final int BYTES_PER_PAGE = 18;

    private final RowData home;
    private final PageStorage storage;
    private final RecordCursor cursor;
    private final BitSet dirty = new BitSet();
    private byte[] @Nullable [] pages;

    /** For each page, a point that none of its deadlines is below. */
    private long[] earliest;

    private int count;
    private int countStored;
    private long load;
    private long cachedBytes;
    private int hand;

    /** The same for all. */
    long earliestOfAll = CachedKey.NEVER;

    /** Takes the number of pages that the backend has. Each must then be {@link #survey}ed. */
    GroupPages(RowData home, int stored, PageStorage storage, RecordCursor cursor) {
        this.home = home;
        this.storage = storage;
        this.cursor = cursor;
        countStored = stored;
        count = Math.max(1, stored);
        pages = new byte[count][];
        earliest = new long[count];
        Arrays.fill(earliest, CachedKey.NEVER);
        if (stored == 0) {
            hold(0, RecordCursor.EMPTY_PAGE);
        }
    }

    /** Notes the load and the deadlines of a restored page. */
    void survey(int id) {
        byte[] page = EntryHeads.add(storage.read(home, id));
        for (cursor.open(page); cursor.next(); ) {
            load += loadOf(cursor.length());
            noteDeadline(id, cursor.due());
        }
    }

    /** Wide keys would otherwise leave most pages empty. */
    private static int loadOf(int entryLength) {
        return Math.min(entryLength, USUAL_LOAD / 4);
    }

    int count() {
        return count;
    }

    boolean isEmpty() {
        return load == 0;
    }

    long bytes() {
        return cachedBytes + (long) BYTES_PER_PAGE * count;
    }

    long cachedBytes() {
        return cachedBytes;
    }

    int idOf(int hash) {
        int half = Integer.highestOneBit(count);
        int id = hash & (2 * half - 1);
        return id < count ? id : id - half;
    }

    byte[] page(int id) {
        byte[] page = pages[id];
        if (page == null) {
            page = EntryHeads.add(storage.read(home, id));
            hold(id, page);
        }
        return page;
    }

    /** Fetches the page of a hash from memory, if it is there. The result means nothing. */
    int touch(int hash) {
        byte[] page = pages[idOf(hash)];
        return page == null ? 0 : RecordCursor.touch(page);
    }

    /** The same for the first of some pages. In short loops, the waits for them overlap. */
    int touch(int[] ids, int many) {
        int sum = 0;
        for (int i = 0; i < many; i++) {
            sum += weightOf(pages[ids[i]]);
        }
        for (int i = 0; i < many; i++) {
            sum += touch(ids[i]);
        }
        return sum;
    }

    /** Takes a page in which the cursor's entry, whose length can be 0, was replaced. */
    void change(int id, byte[] changed, int lengthOfCopies) {
        int length = changed.length - page(id).length + cursor.length();
        // Copies do not count, as they are lost with a page that leaves memory.
        load += loadOf(length - lengthOfCopies) - loadOf(cursor.length() - cursor.lengthOfCopies());
        set(id, changed);
    }

    /** The first page from one on that may have a deadline below a point. It notes the others'. */
    int nextBelow(int from, long point) {
        long least = earliestOfAll;
        int id = from;
        for (; id < count && earliest[id] >= point; id++) {
            least = Math.min(least, earliest[id]);
        }
        earliestOfAll = least;
        return id;
    }

    void noteDeadline(int id, long due) {
        earliest[id] = Math.min(earliest[id], due);
        earliestOfAll = Math.min(earliestOfAll, due);
    }

    void forgetDeadlines(int id) {
        earliest[id] = CachedKey.NEVER;
    }

    /** Splits or merges pages until they have about their usual load. */
    void balance() {
        while (load > (long) USUAL_LOAD * count) {
            split();
        }
        while (count > 1 && load < (long) USUAL_LOAD / 3 * count) {
            merge();
        }
    }

    private void split() {
        if (count == pages.length) {
            resize(2 * count);
        }
        int bit = Integer.highestOneBit(count);
        int from = count - bit;
        byte[][] halves = cursor.halves(page(from), bit);
        set(from, halves[0]);
        set(count, halves[1]);
        earliest[count++] = earliest[from];
    }

    private void merge() {
        int last = --count;
        int into = last - Integer.highestOneBit(last);
        byte[] moved = page(last);
        byte[] kept = page(into);
        byte[] both = Arrays.copyOf(kept, kept.length + moved.length);
        System.arraycopy(moved, 0, both, kept.length, moved.length);
        set(into, both);
        noteDeadline(into, earliest[last]);
        hold(last, null);
        dirty.clear(last);
        if (4 * count < pages.length) {
            resize(2 * count);
        }
    }

    private void resize(int capacity) {
        pages = Arrays.copyOf(pages, capacity);
        earliest = Arrays.copyOf(earliest, capacity);
    }

    private void set(int id, byte[] page) {
        hold(id, page);
        dirty.set(id);
    }

    private void hold(int id, byte @Nullable [] page) {
        cachedBytes += weightOf(page) - weightOf(pages[id]);
        pages[id] = page;
    }

    private static int weightOf(byte @Nullable [] page) {
        return page == null || page.length == 0 ? 0 : BYTES_PER_ARRAY + page.length;
    }

    /** Leaves one page to the backend. There must be one that takes memory. */
    void dropOne() {
        do {
            hand = hand + 1 < count ? hand + 1 : 0;
        } while (weightOf(pages[hand]) == 0);
        if (dirty.get(hand)) {
            write(hand);
        }
        hold(hand, null);
    }

    void flush() {
        int needed = isEmpty() && count == 1 ? 0 : count;
        for (int id = dirty.nextSetBit(0); id >= 0 && id < needed; id = dirty.nextSetBit(id + 1)) {
            write(id);
        }
        while (countStored > needed) {
            storage.write(home, --countStored, null);
        }
    }

    private void write(int id) {
        storage.write(home, id, EntryHeads.strip(page(id)));
        dirty.clear(id);
        countStored = Math.max(countStored, id + 1);
    }
}
