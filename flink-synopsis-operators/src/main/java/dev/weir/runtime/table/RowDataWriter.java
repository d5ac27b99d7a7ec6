package dev.weir.runtime.table;

import dev.weir.core.value.Tuple;
import dev.weir.runtime.RowWriter;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Writes each cell of a result to its field of a SQL row, and leaves the other fields NULL. */
public final class RowDataWriter implements RowWriter<RowData> {
    private static final long serialVersionUID = 1L;

    private final int arity;
    private final FieldCodec[] codecs;

    // A result with duplicates arrives many times in a row, and is converted once.
    private transient @Nullable Tuple lastRow;
    private transient @Nullable GenericRowData lastRecord;

    public RowDataWriter(int arity, List<FieldCodec> codecs) {
        this.arity = arity;
        this.codecs = codecs.toArray(FieldCodec[]::new);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public RowData write(Tuple row) {
        if (row == lastRow && lastRecord != null) {
            return lastRecord;
        }
        GenericRowData record = new GenericRowData(arity);
        for (int cell = 0; cell < codecs.length; cell++) {
            record.setField(codecs[cell].field(), codecs[cell].write(row, cell));
        }
        lastRow = row;
        lastRecord = record;
        return record;
    }
}
