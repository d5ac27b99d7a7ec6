package dev.weir.core.standing;

import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The rows of some shards. Each shard is a tree, in the order of table, time and arrival. */
public final class History {
    private static final int SEQUENCE = 2;

    private final IntFunction<PagedTree> trees;
    private final BitSet shards;
    private final int tables;
    private long lastSequence;

    /**
     * Takes over stored rows.
     *
     * @param trees gives a shard's tree, which is valid until it is asked for another
     * @param lastSequence at least that of any stored row
     */
    public History(IntFunction<PagedTree> trees, BitSet shards, int tables, long lastSequence) {
        this.trees = trees;
        this.shards = shards;
        this.tables = tables;
        this.lastSequence = lastSequence;
    }

    public long lastSequence() {
        return lastSequence;
    }

    BitSet shards() {
        return shards;
    }

    void add(Tuple row) {
        Tuple key = Tuple.of(row.getLong(Rows.TABLE), Rows.timeOf(row), ++lastSequence);
        trees.apply((int) row.getLong(Rows.SHARD)).put(key, row);
    }

    /** Shows the rows of one table in one shard, after the one time and up to the other. */
    void scan(int shard, int table, long after, long until, Consumer<Tuple> visitor) {
        trees.apply(shard)
                .scan(
                        Tuple.of(table, after, Long.MAX_VALUE),
                        Tuple.of(table, until),
                        (key, row) -> {
                            visitor.accept(row);
                            return true;
                        });
    }

    /** A walk that frees the rows up to a time. */
    Walk sweep(long horizon) {
        BitSet all = new BitSet();
        all.set(0, tables);
        return new Walk(all, Long.MIN_VALUE, horizon, (tree, key, row) -> tree.remove(key));
    }

    /** A walk that shows the rows after a time which are stored now, and none that come later. */
    Walk replay(BitSet ofTables, long after, Consumer<Tuple> visitor) {
        long last = lastSequence;
        return new Walk(
                ofTables,
                after,
                Long.MAX_VALUE,
                (tree, key, row) -> {
                    if (key.getLong(SEQUENCE) <= last) {
                        visitor.accept(row);
                    }
                });
    }

    private interface Action {
        void apply(PagedTree tree, Tuple key, Tuple row);
    }

    /** A scan of all shards in small steps, between which rows may come and go. */
    final class Walk {
        private static final int ROWS_PER_STEP = 256;

        private final BitSet ofTables;
        private final long after;
        private final long until;
        private final Action action;
        private int shard = shards.nextSetBit(0);
        private int table;
        private @Nullable Tuple resumeAt;

        private Walk(BitSet ofTables, long after, long until, Action action) {
            this.ofTables = ofTables;
            this.after = after;
            this.until = until;
            this.action = action;
            this.table = ofTables.nextSetBit(0);
        }

        /** Returns whether there is more to do. */
        boolean step() {
            if (shard < 0 || table < 0) {
                return false;
            }
            PagedTree tree = trees.apply(shard);
            List<Tuple> keys = new ArrayList<>();
            List<Tuple> rows = new ArrayList<>();
            tree.scan(
                    resumeAt == null ? Tuple.of(table, after, Long.MAX_VALUE) : resumeAt,
                    Tuple.of(table, until),
                    (key, row) -> keys.add(key) && rows.add(row) && keys.size() <= ROWS_PER_STEP);
            resumeAt = keys.size() > ROWS_PER_STEP ? keys.remove(ROWS_PER_STEP) : null;
            for (int i = 0; i < keys.size(); i++) {
                action.apply(tree, keys.get(i), rows.get(i));
            }
            if (resumeAt == null) {
                table = ofTables.nextSetBit(table + 1);
                if (table < 0) {
                    table = ofTables.nextSetBit(0);
                    shard = shards.nextSetBit(shard + 1);
                }
            }
            return shard >= 0;
        }
    }
}
