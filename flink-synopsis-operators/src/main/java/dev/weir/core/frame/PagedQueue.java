package dev.weir.core.frame;

import dev.weir.core.tree.Page;
import dev.weir.core.tree.PageStore;
import dev.weir.core.value.Tuple;
import java.util.Collections;
import java.util.Objects;
import java.util.stream.IntStream;

/** A queue whose entries keep their position for life, and are found with one page read. */
final class PagedQueue {
    private static final int PAGE_SIZE = 16;

    /** By size. A page has a value for each key, which a queue does not need. */
    private static final Tuple[][] NO_VALUES =
            IntStream.rangeClosed(0, PAGE_SIZE)
                    .mapToObj(size -> Collections.nCopies(size, Tuple.EMPTY).toArray(Tuple[]::new))
                    .toArray(Tuple[][]::new);

    private final Cells cells;
    private final PageStore pages;
    private final int start;
    private final int end;

    PagedQueue(Cells cells) {
        this.cells = cells;
        pages = cells.reserveLane();
        start = cells.reserve();
        end = cells.reserve();
    }

    long start() {
        return cells.get(start);
    }

    /** The position after the last entry. */
    long end() {
        return cells.get(end);
    }

    long size() {
        return end() - start();
    }

    boolean isEmpty() {
        return start() == end();
    }

    Tuple get(long position) {
        Page page = pageOf(position);
        return page.key((int) (position - page.lastId()));
    }

    Tuple first() {
        return get(start());
    }

    Tuple last() {
        return get(end() - 1);
    }

    /** A page notes the position of its first entry in place of a last id. */
    void add(Tuple entry) {
        long position = end();
        long first = Math.max(start(), position - position % PAGE_SIZE);
        Tuple[] entries = new Tuple[(int) (position - first) + 1];
        if (first < position) {
            Page page = pageOf(position);
            for (int i = 0; i < entries.length - 1; i++) {
                entries[i] = page.key((int) (first - page.lastId()) + i);
            }
        }
        entries[entries.length - 1] = entry;
        pages.write(
                position / PAGE_SIZE, new Page(true, entries, NO_VALUES[entries.length], first));
        cells.add(end, 1);
    }

    void removeFirst() {
        long position = start();
        cells.add(start, 1);
        if (isEmpty() || start() % PAGE_SIZE == 0) {
            pages.write(position / PAGE_SIZE, null);
        }
    }

    void removeLast() {
        cells.add(end, -1);
        if (isEmpty() || end() % PAGE_SIZE == 0) {
            pages.write(end() / PAGE_SIZE, null);
        }
    }

    void clear() {
        while (!isEmpty()) {
            removeFirst();
        }
    }

    private Page pageOf(long position) {
        return Objects.requireNonNull(
                pages.read(position / PAGE_SIZE), "a page of the frame is missing");
    }
}
