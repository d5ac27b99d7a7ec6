package dev.weir.core.tree;

import dev.weir.core.value.Tuple;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A B+ tree from tuples to tuples. A small one is a single page, and an empty one has none.
 *
 * <p>Flink's heap backend keeps no order, and RocksDB offers no seek through the state API. This
 * gives lookups and range scans in O(log n) page reads on both. A page is freed when it is empty;
 * pages are not merged.
 */
public final class PagedTree {
    private static final long ROOT = 0;
    private static final int DEFAULT_PAGE_SIZE = 32;

    private final PageStore store;
    private final int pageSize;

    /** The root's last id, during a put. */
    private long lastId;

    /** Is shown the records of a scan. */
    public interface Visitor {
        /** Returns whether the scan goes on. */
        boolean visit(Tuple key, Tuple value);
    }

    public PagedTree(PageStore store) {
        this(store, DEFAULT_PAGE_SIZE);
    }

    public PagedTree(PageStore store, int pageSize) {
        this.store = store;
        this.pageSize = pageSize;
    }

    public @Nullable Tuple get(Tuple key) {
        Page page = root();
        while (!page.isLeaf()) {
            page = read(page.child(page.childFor(key)));
        }
        int position = page.search(key);
        return position >= 0 ? page.value(position) : null;
    }

    /** Keeps both tuples, which must not change afterwards. */
    public void put(Tuple key, Tuple value) {
        Page root = root();
        lastId = root.lastId();
        Page changed = put(root, key, value);
        if (changed.size() > pageSize) {
            Page parent =
                    new Page(false, new Tuple[] {Tuple.EMPTY}, new Tuple[] {Tuple.of(++lastId)}, 0);
            changed = writeChild(parent, 0, changed);
        }
        if (changed != root || lastId != root.lastId()) {
            store.write(ROOT, changed.lastId() == lastId ? changed : changed.withLastId(lastId));
        }
    }

    /** Returns the page as it must now be, which the caller writes and, if need be, splits. */
    private Page put(Page page, Tuple key, Tuple value) {
        if (page.isLeaf()) {
            int position = page.search(key);
            return position >= 0
                    ? page.replacing(position, value)
                    : page.inserting(-position - 1, key, value);
        }
        int position = page.childFor(key);
        Page child = read(page.child(position));
        Page changed = put(child, key, value);
        return changed == child ? page : writeChild(page, position, changed);
    }

    private Page writeChild(Page parent, int position, Page child) {
        if (child.size() <= pageSize) {
            store.write(parent.child(position), child);
            return parent;
        }
        int middle = child.size() / 2;
        store.write(parent.child(position), child.slice(0, middle));
        store.write(++lastId, child.slice(middle, child.size()));
        return parent.inserting(position + 1, child.key(middle), Tuple.of(lastId));
    }

    public void remove(Tuple key) {
        Page root = root();
        Page changed = remove(root, key);
        if (changed == root) {
            return;
        }
        while (!changed.isLeaf() && changed.size() == 1) {
            long onlyChild = changed.child(0);
            changed = read(onlyChild).withLastId(root.lastId());
            store.write(onlyChild, null);
        }
        store.write(ROOT, changed.size() == 0 ? null : changed);
    }

    private Page remove(Page page, Tuple key) {
        if (page.isLeaf()) {
            int position = page.search(key);
            return position >= 0 ? page.removing(position) : page;
        }
        int position = page.childFor(key);
        Page child = read(page.child(position));
        Page changed = remove(child, key);
        if (changed == child) {
            return page;
        }
        store.write(page.child(position), changed.size() == 0 ? null : changed);
        return changed.size() == 0 ? page.removing(position) : page;
    }

    /**
     * Visits in order the records from {@code first} up to the last one that starts with {@code
     * last}. The visitor may change records outside that range.
     *
     * @return false if the visitor stopped the scan
     */
    public boolean scan(Tuple first, Tuple last, Visitor visitor) {
        Tuple from = first;
        while (from != null && from.comparePrefix(last) <= 0) {
            // Each leaf is found anew from the root, because the visitor may have split pages.
            Tuple nextLeaf = null;
            Page page = root();
            while (!page.isLeaf()) {
                int position = page.childFor(from);
                nextLeaf = position + 1 < page.size() ? page.key(position + 1) : nextLeaf;
                page = read(page.child(position));
            }
            int found = page.search(from);
            for (int i = found >= 0 ? found : -found - 1; i < page.size(); i++) {
                if (page.key(i).comparePrefix(last) > 0) {
                    return true;
                }
                if (!visitor.visit(page.key(i), page.value(i))) {
                    return false;
                }
            }
            from = nextLeaf;
        }
        return true;
    }

    private Page root() {
        Page root = store.read(ROOT);
        return root == null ? Page.EMPTY_ROOT : root;
    }

    private Page read(long id) {
        return Objects.requireNonNull(store.read(id), "a page of the synopsis is missing");
    }
}
