package dev.weir.runtime.fold;

import dev.weir.runtime.flink.TopNParts;
import dev.weir.runtime.wrapper.Wrapped;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;

/**
 * Keeps the best N rows of each key, as no other can be among the best N of all. Flink's Top-N gets
 * them from the best down, so that none of them displaces another.
 */
final class TopNBatch implements Batch {
    private static final int BYTES_PER_ROW = 400;

    private final TopNParts flinks;
    private final Wrapped operator;
    private final Map<RowData, List<Ranked>> best = new LinkedHashMap<>();
    private final StreamRecord<RowData> incoming = new StreamRecord<>(null);
    private int size;
    private long bytes;

    private record Ranked(RowData sortKey, BinaryRowData row) {
        /** The keys are parts of the row. */
        long bytes() {
            return BYTES_PER_ROW + 2L * row.getSizeInBytes();
        }
    }

    TopNBatch(TopNParts flinks, Wrapped operator) {
        this.flinks = flinks;
        this.operator = operator;
    }

    @Override
    public void add(int input, RowData key, RowData row) throws Exception {
        List<Ranked> rows = best.computeIfAbsent(key, any -> new ArrayList<>());
        RowData sortKey = flinks.sortKeys().getKey(row);
        int place = placeOf(sortKey, rows);
        if (place >= flinks.lastRank()) {
            return;
        }
        if (rows.size() == flinks.lastRank()) {
            bytes -= rows.remove(rows.size() - 1).bytes();
            size--;
        }
        Ranked ranked = new Ranked(sortKey, flinks.rows().toBinaryRow(row).copy());
        rows.add(place, ranked);
        bytes += ranked.bytes();
        size++;
    }

    /** Behind all that tie with it. Most rows of a hot key are last, so that is tried first. */
    private int placeOf(RowData sortKey, List<Ranked> rows) {
        int low = 0;
        int high = rows.size();
        for (int probe = high - 1; low < high; probe = (low + high) >>> 1) {
            if (flinks.order().compare(sortKey, rows.get(probe).sortKey) < 0) {
                high = probe;
            } else {
                low = probe + 1;
            }
        }
        return low;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public void drain(Folding.Keys keys) throws Exception {
        for (Map.Entry<RowData, List<Ranked>> rows : best.entrySet()) {
            keys.select(rows.getKey());
            for (Ranked ranked : rows.getValue()) {
                operator.processSelected(0, incoming.replace(ranked.row));
            }
        }
        best.clear();
        size = 0;
        bytes = 0;
    }
}
