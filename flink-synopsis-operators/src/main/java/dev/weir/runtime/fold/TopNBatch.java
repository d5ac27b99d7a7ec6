package dev.weir.runtime.fold;

import dev.weir.runtime.flink.TopNParts;
import dev.weir.runtime.wrapper.Wrapped;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.types.RowKind;

/**
 * Keeps the best N rows of each key, as no other can be among the best N of all. Flink's Top-N gets
 * them from the best down, so that none of them displaces another. Those of a key that has no rows
 * yet are its result, and go straight to its state, from which Flink reads them if more come.
 */
final class TopNBatch implements Batch {
    private static final int BYTES_PER_ROW = 400;

    private final TopNParts flinks;
    private final Wrapped operator;
    private final Consumer<StreamRecord<RowData>> output;

    /** Without a cache, it would take a seek to learn that a key is new, and few are. */
    private final boolean isCached;

    private final Map<RowData, List<Ranked>> best = new LinkedHashMap<>();
    private final StreamRecord<RowData> incoming = new StreamRecord<>(null);
    private final StreamRecord<RowData> outgoing = new StreamRecord<>(null);
    private final GenericRowData rank = new GenericRowData(1);
    private final JoinedRowData withRank = new JoinedRowData();
    private int size;
    private long bytes;

    private record Ranked(RowData sortKey, BinaryRowData row) {
        /** The keys are parts of the row. */
        long bytes() {
            return BYTES_PER_ROW + 2L * row.getSizeInBytes();
        }
    }

    TopNBatch(
            TopNParts flinks,
            Wrapped operator,
            boolean isCached,
            Consumer<StreamRecord<RowData>> output) {
        this.isCached = isCached;
        this.output = output;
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
        Ranked ranked =
                new Ranked(((BinaryRowData) sortKey).copy(), flinks.rows().toBinaryRow(row).copy());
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
            if (isCached && flinks.state().isEmpty()) {
                begin(rows.getValue());
                continue;
            }
            for (Ranked ranked : rows.getValue()) {
                operator.processSelected(0, incoming.replace(ranked.row));
            }
        }
        best.clear();
        size = 0;
        bytes = 0;
    }

    /** A buffer that was read from the heap changes the lists that a snapshot is still writing. */
    @Override
    public void beforeSnapshot() {
        flinks.buffers().clear();
    }

    private void begin(List<Ranked> rows) throws Exception {
        for (int next = 0; next < rows.size(); ) {
            RowData sortKey = rows.get(next).sortKey;
            List<RowData> tied = new ArrayList<>(1);
            do {
                RowData row = rows.get(next++).row;
                tied.add(row);
                emit(row, next);
            } while (next < rows.size()
                    && flinks.order().compare(sortKey, rows.get(next).sortKey) == 0);
            flinks.state().put(sortKey, tied);
        }
    }

    private void emit(RowData row, long place) {
        if (place >= flinks.firstRank()) {
            rank.setField(0, place);
            RowData result = flinks.emitsRank() ? withRank.replace(row, rank) : row;
            result.setRowKind(RowKind.INSERT);
            outgoing.eraseTimestamp();
            output.accept(outgoing.replace(result));
        }
    }
}
