package dev.weir.runtime.table;

import dev.weir.core.value.Tuple;
import dev.weir.runtime.RowReader;
import java.util.List;
import org.apache.flink.table.data.RowData;

/** Reads one field of a SQL row into each cell. */
public final class RowDataReader implements RowReader<RowData> {
    private static final long serialVersionUID = 1L;

    private final FieldCodec[] codecs;

    public RowDataReader(List<FieldCodec> codecs) {
        this.codecs = codecs.toArray(FieldCodec[]::new);
    }

    @Override
    public void read(RowData record, Tuple row) {
        for (int cell = 0; cell < codecs.length; cell++) {
            codecs[cell].read(record, row, cell);
        }
    }
}
