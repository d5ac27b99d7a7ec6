package dev.weir.core.synopsis;

import dev.weir.core.analysis.Branch;
import dev.weir.core.analysis.Layout;
import dev.weir.core.analysis.StreamLayout;
import dev.weir.core.analysis.StreamLayout.KeyPart;
import dev.weir.core.analysis.StreamLayout.Shape;
import dev.weir.core.analysis.StreamLayout.Slot;
import dev.weir.core.query.Query;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.List;

/**
 * Files the rows of one stream in one branch. A key is a section number, the key parts, the shape,
 * the alternatives that the row passes if there are several, and the slot if there are several.
 */
final class EntryKeys {
    private final long section;
    private final RowFilter[] filters;
    private final List<KeyPart> parts;
    private final KeyCell[] cells;
    private final long[] neededBy;
    private final int[] slotCells;
    private final boolean[] slotIsGreatest;
    private final int length;

    /** With {@code inPartition}, keys leave out what the partition key already says. */
    EntryKeys(Layout layout, Branch branch, int stream, long section, boolean inPartition) {
        Query query = layout.query();
        StreamLayout own = branch.streams().get(stream);
        List<Integer> implied = inPartition ? layout.partitionOf(stream) : List.of();
        this.section = section;
        filters =
                branch.alternatives().stream()
                        .map(closure -> new RowFilter(query, closure.filterOf(stream)))
                        .toArray(RowFilter[]::new);
        parts =
                own.key().stream()
                        .filter(
                                part ->
                                        implied.stream()
                                                .noneMatch(c -> branch.areSame(c, part.column())))
                        .toList();
        List<KeyCell> allCells = new ArrayList<>();
        parts.forEach(p -> allCells.add(KeyCell.of(query.cellOf(p.column()), p.bucketing())));
        Shape shape = own.shape();
        if (shape != null) {
            allCells.addAll(KeyCell.of(query, shape));
        }
        cells = allCells.toArray(KeyCell[]::new);
        neededBy = new long[cells.length];
        for (int i = 0; i < cells.length; i++) {
            neededBy[i] = i < parts.size() ? parts.get(i).alternatives() : -1L;
        }
        slotCells = query.cellsOf(own.slots().stream().map(Slot::column).toList());
        slotIsGreatest = new boolean[slotCells.length];
        for (int i = 0; i < slotCells.length; i++) {
            slotIsGreatest[i] = own.slots().get(i).greatest();
        }
        // Several alternatives share a branch only where there are no slots.
        length = 1 + cells.length + (filters.length > 1 || slotCells.length > 1 ? 1 : 0);
    }

    long section() {
        return section;
    }

    /** The parts that follow the section number in a key. */
    List<KeyPart> parts() {
        return parts;
    }

    int length() {
        return length;
    }

    /** How many entries share a key but for the slot. */
    int slots() {
        return Math.max(1, slotCells.length);
    }

    /** A bit for each alternative whose filter the row passes. */
    long alternativesOf(Tuple row) {
        long passed = 0;
        for (int i = 0; i < filters.length; i++) {
            passed |= filters[i].admits(row) ? 1L << i : 0;
        }
        return passed;
    }

    /** The alternatives that the row of an entry passes. */
    long alternativesInKey(Tuple key) {
        return filters.length > 1 ? key.getLong(length - 1) : 1;
    }

    void write(Tuple row, long alternatives, int slot, Tuple key) {
        key.set(0, section);
        for (int i = 0; i < cells.length; i++) {
            if ((neededBy[i] & alternatives) == 0) {
                key.set(i + 1, 0);
            } else {
                cells[i].write(row, key, i + 1);
            }
        }
        if (length > cells.length + 1) {
            key.set(length - 1, filters.length > 1 ? alternatives : slot);
        }
    }

    /** Whether the row should replace the one that a slot holds. */
    boolean improves(int slot, Tuple row, Tuple held) {
        if (slotCells.length == 0) {
            return false;
        }
        int order = row.compareCell(slotCells[slot], held, slotCells[slot]);
        return slotIsGreatest[slot] ? order > 0 : order < 0;
    }
}
