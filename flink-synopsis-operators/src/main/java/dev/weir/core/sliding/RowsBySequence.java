package dev.weir.core.sliding;

import dev.weir.core.shedding.HeldRow;
import dev.weir.core.sliding.RowCap.Location;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows under a cap. Each match looks one up, so the rows are the table's own entries: a {@code
 * HashMap} would miss the processor's cache twice as often.
 */
final class RowsBySequence {
    private @Nullable Located[] table = new Located[16];
    private int size;

    /** A held row, and where it is. */
    static final class Located extends HeldRow {
        Location location;
        private @Nullable Located next;

        Located(StoredRow row, long key, int size, boolean hasMatched, Location location) {
            super(row.side(), key, row.sequence(), row.deadline(), size, hasMatched);
            this.location = location;
        }
    }

    int size() {
        return size;
    }

    void add(Located row) {
        if (++size > table.length / 2 && table.length < 1 << 30) {
            List<Located> old = all();
            table = new Located[2 * table.length];
            old.forEach(this::link);
        }
        link(row);
    }

    @Nullable Located get(long sequence) {
        Located row = table[slotOf(sequence)];
        while (row != null && row.sequence() != sequence) {
            row = row.next;
        }
        return row;
    }

    @Nullable Located remove(long sequence) {
        int slot = slotOf(sequence);
        Located before = null;
        for (Located row = table[slot]; row != null; row = row.next) {
            if (row.sequence() == sequence) {
                if (before == null) {
                    table[slot] = row.next;
                } else {
                    before.next = row.next;
                }
                row.next = null;
                size--;
                return row;
            }
            before = row;
        }
        return null;
    }

    List<Located> all() {
        List<Located> all = new ArrayList<>(size);
        for (Located first : table) {
            for (Located row = first; row != null; row = row.next) {
                all.add(row);
            }
        }
        return all;
    }

    private void link(Located row) {
        int slot = slotOf(row.sequence());
        row.next = table[slot];
        table[slot] = row;
    }

    /** Rows that come together mostly go together, and so get neighbouring slots. */
    private int slotOf(long sequence) {
        long run = ((sequence >>> 6) * 0x9E3779B97F4A7C15L) >>> Integer.SIZE;
        return (int) (run + (sequence & 63)) & (table.length - 1);
    }
}
