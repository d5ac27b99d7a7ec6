package dev.weir.core.relation;

import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Tuples in order, each with a count. Their first cell lets several collections share one tree. */
public final class Bag {
    /** How many entries a walk holds in memory at once. */
    private static final int BATCH = 256;

    private final PagedTree tree;
    private long added;

    /** Is shown the entries of a walk. It may change the bag. */
    interface Walker {
        /** Returns whether the walk goes on. */
        boolean visit(Tuple key, long count) throws Exception;
    }

    public Bag(PagedTree tree) {
        this.tree = tree;
    }

    /** The entries made less those removed, over all keys, since this object was created. */
    public long entriesAdded() {
        return added;
    }

    long count(Tuple key) {
        Tuple count = tree.get(key);
        return count == null ? 0 : count.getLong(0);
    }

    /** Returns the new count. The entry stays even if that is zero. */
    long add(Tuple key, long weight) {
        Tuple before = tree.get(key);
        long count = before == null ? weight : before.getLong(0) + weight;
        added += before == null ? 1 : 0;
        tree.put(key, Tuple.of(count));
        return count;
    }

    /** The entry must exist. */
    void remove(Tuple key) {
        tree.remove(key);
        added--;
    }

    /** Visits in order the entries that start with a prefix, reading only {@code atMost}. */
    void walk(Tuple prefix, long atMost, Walker walker) throws Exception {
        Tuple from = prefix;
        for (long left = atMost; left > 0; left -= BATCH) {
            long wanted = Math.min(left, BATCH);
            List<Map.Entry<Tuple, Tuple>> batch = new ArrayList<>();
            // One more than wanted, which is where the next batch starts.
            tree.scan(
                    from,
                    prefix,
                    (key, count) -> batch.add(Map.entry(key, count)) && batch.size() <= wanted);
            for (int i = 0; i < Math.min(wanted, batch.size()); i++) {
                if (!walker.visit(batch.get(i).getKey(), batch.get(i).getValue().getLong(0))) {
                    return;
                }
            }
            if (batch.size() <= wanted) {
                return;
            }
            from = batch.get(batch.size() - 1).getKey();
        }
    }

    void walk(Tuple prefix, Walker walker) throws Exception {
        walk(prefix, Long.MAX_VALUE, walker);
    }
}
