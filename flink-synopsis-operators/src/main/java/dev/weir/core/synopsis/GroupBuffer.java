package dev.weir.core.synopsis;

import dev.weir.core.query.Measure;
import dev.weir.core.query.Selection;
import dev.weir.core.value.Tuple;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Merges the partial aggregates that a join returns, so that a flush sends one per group. */
public final class GroupBuffer implements Buffer {
    private final int groupWidth;
    private final List<Measure> measures;
    private final Map<Tuple, Tuple> groups = new LinkedHashMap<>();

    public GroupBuffer(Selection selection) {
        groupWidth = selection.columns().size();
        measures = selection.measures();
    }

    @Override
    public void add(Tuple row) {
        Tuple group = row.resized(groupWidth);
        Tuple held = groups.get(group);
        if (held == null) {
            groups.put(group, row.copy());
            return;
        }
        for (int i = 0; i < measures.size(); i++) {
            Arithmetic.add(measures.get(i).kind(), held, groupWidth + i, row, groupWidth + i);
        }
    }

    @Override
    public boolean hasPending() {
        return !groups.isEmpty();
    }

    @Override
    public boolean isFull() {
        return groups.size() >= CAPACITY;
    }

    @Override
    public void drain(Consumer<Tuple> receiver) {
        groups.values().forEach(receiver);
        groups.clear();
    }
}
