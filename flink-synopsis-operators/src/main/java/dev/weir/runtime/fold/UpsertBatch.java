package dev.weir.runtime.fold;

import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.fold.HeldChanges.Change;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** Gives a ChangelogNormalize only the last change of each key, which decides its row. */
final class UpsertBatch implements Batch {
    private final KeyCache cache;
    private final HeldChanges changes;

    UpsertBatch(KeyCache cache, HeldChanges changes) {
        this.cache = cache;
        this.changes = changes;
    }

    @Override
    public boolean canStartWith(RowData row) {
        return row.getRowKind() != RowKind.INSERT;
    }

    /** A key that leaves the cache forgets its change, and then has two. */
    @Override
    public void add(int input, RowData key, RowData row) {
        if (cache.current().attachment() instanceof Change earlier) {
            changes.drop(earlier);
        }
        RowKind kind = row.getRowKind();
        cache.attach(changes.add(kind, changes.keep(row)), 0);
    }

    @Override
    public int size() {
        return changes.size();
    }

    @Override
    public long bytes() {
        return changes.bytes();
    }

    @Override
    public boolean hasPaid(int rows) {
        return HeldChanges.paysToSpare(rows - size(), rows);
    }

    @Override
    public void drain(Folding.Keys keys) throws Exception {
        changes.drain();
    }
}
