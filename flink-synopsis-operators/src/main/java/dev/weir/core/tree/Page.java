package dev.weir.core.tree;

import dev.weir.core.value.Tuple;
import java.util.Arrays;

/**
 * A node of a {@link PagedTree}. It never changes, so a checkpoint can share it with the running
 * job.
 */
public final class Page {
    static final Page EMPTY_ROOT = new Page(true, new Tuple[0], new Tuple[0], 0);

    private final boolean leaf;
    private final Tuple[] keys;
    private final Tuple[] values;
    private final long lastId;

    /**
     * Takes over the arrays.
     *
     * @param keys sorted. In an inner page, the least key that each child may hold.
     * @param values in an inner page, the id of each child
     * @param lastId in the root, the highest page id given out so far
     */
    public Page(boolean leaf, Tuple[] keys, Tuple[] values, long lastId) {
        this.leaf = leaf;
        this.keys = keys;
        this.values = values;
        this.lastId = lastId;
    }

    public boolean isLeaf() {
        return leaf;
    }

    public int size() {
        return keys.length;
    }

    public Tuple key(int position) {
        return keys[position];
    }

    public Tuple value(int position) {
        return values[position];
    }

    public long lastId() {
        return lastId;
    }

    long child(int position) {
        return values[position].getLong(0);
    }

    /** As {@link Arrays#binarySearch}. */
    int search(Tuple key) {
        return Arrays.binarySearch(keys, key);
    }

    /** The position of the child that covers the key. The first also covers all smaller keys. */
    int childFor(Tuple key) {
        int found = Arrays.binarySearch(keys, 1, keys.length, key);
        return found >= 0 ? found : -found - 2;
    }

    Page replacing(int position, Tuple value) {
        Tuple[] replaced = values.clone();
        replaced[position] = value;
        return new Page(leaf, keys, replaced, lastId);
    }

    Page inserting(int position, Tuple key, Tuple value) {
        return new Page(leaf, insert(keys, position, key), insert(values, position, value), lastId);
    }

    Page removing(int position) {
        return new Page(leaf, remove(keys, position), remove(values, position), lastId);
    }

    Page slice(int from, int to) {
        return new Page(
                leaf, Arrays.copyOfRange(keys, from, to), Arrays.copyOfRange(values, from, to), 0);
    }

    Page withLastId(long id) {
        return new Page(leaf, keys, values, id);
    }

    private static Tuple[] insert(Tuple[] tuples, int position, Tuple tuple) {
        Tuple[] longer = Arrays.copyOf(tuples, tuples.length + 1);
        System.arraycopy(tuples, position, longer, position + 1, tuples.length - position);
        longer[position] = tuple;
        return longer;
    }

    private static Tuple[] remove(Tuple[] tuples, int position) {
        Tuple[] shorter = Arrays.copyOf(tuples, tuples.length - 1);
        System.arraycopy(tuples, position + 1, shorter, position, shorter.length - position);
        return shorter;
    }
}
