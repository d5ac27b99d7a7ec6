package dev.weir.core.synopsis;

import dev.weir.core.analysis.Layout;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Filters and reduces the rows of one stream before the shuffle. What it releases has the same
 * effect on the synopses as the rows that it took.
 *
 * <p>Where duplicates do not count, it also remembers what it has released, and drops rows that add
 * nothing to that. Forgetting is always safe, so none of this is checkpointed.
 */
public final class Reducer implements Buffer {
    private final EntryKeys[] branches;
    private final Tuple[] scratchKeys;
    private final Partials partials;
    private final boolean counts;
    private final Map<Tuple, Entry> entries = new HashMap<>();
    private final List<Entry> pending = new ArrayList<>();

    private static final class Entry {
        private Tuple row;
        private boolean released;

        Entry(Tuple row) {
            this.row = row;
        }
    }

    public Reducer(Layout layout, int stream) {
        branches = new EntryKeys[layout.branches().size()];
        scratchKeys = new Tuple[branches.length];
        for (int i = 0; i < branches.length; i++) {
            branches[i] = new EntryKeys(layout, layout.branches().get(i), stream, i, false);
            scratchKeys[i] = new Tuple(branches[i].length());
        }
        partials = new Partials(layout.query(), stream);
        counts = layout.counts(stream);
    }

    @Override
    public void add(Tuple row) {
        for (int i = 0; i < branches.length; i++) {
            EntryKeys keys = branches[i];
            long alternatives = keys.alternativesOf(row);
            for (int slot = 0; alternatives != 0 && slot < keys.slots(); slot++) {
                keys.write(row, alternatives, slot, scratchKeys[i]);
                file(row, keys, slot, scratchKeys[i]);
            }
        }
    }

    private void file(Tuple row, EntryKeys keys, int slot, Tuple key) {
        Entry entry = entries.get(key);
        if (entry == null) {
            entry = new Entry(counts ? partials.start(row) : row.copy());
            entries.put(key.copy(), entry);
            pending.add(entry);
        } else if (counts) {
            partials.addRow(entry.row, row);
        } else if (keys.improves(slot, row, entry.row)) {
            entry.row = row.copy();
            if (entry.released) {
                entry.released = false;
                pending.add(entry);
            }
        }
    }

    @Override
    public boolean hasPending() {
        return !pending.isEmpty();
    }

    @Override
    public boolean isFull() {
        return entries.size() >= CAPACITY;
    }

    @Override
    public void drain(Consumer<Tuple> receiver) {
        boolean forgetsAll = isFull();
        for (Entry entry : pending) {
            entry.released = true;
            receiver.accept(entry.row);
        }
        pending.clear();
        if (counts || forgetsAll) {
            entries.clear();
        }
    }
}
