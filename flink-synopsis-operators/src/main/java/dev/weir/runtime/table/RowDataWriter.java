package dev.weir.runtime.table;

import dev.weir.core.query.Measure;
import dev.weir.core.value.ExactNumber;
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

    /** The measures are the last cells. */
    private final Measure[] measures;

    // A result with duplicates arrives many times in a row, and is converted once.
    private transient @Nullable Tuple lastRow;
    private transient @Nullable GenericRowData lastRecord;

    public RowDataWriter(int arity, List<FieldCodec> codecs) {
        this(arity, codecs, List.of());
    }

    public RowDataWriter(int arity, List<FieldCodec> codecs, List<Measure> measures) {
        this.measures = measures.toArray(Measure[]::new);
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
            record.setField(codecs[cell].field(), valueOf(row, cell));
        }
        lastRow = row;
        lastRecord = record;
        return record;
    }

    /** A sum leaves unrounded if the plan has BYTES for it. */
    private @Nullable Object valueOf(Tuple row, int cell) {
        FieldCodec codec = codecs[cell];
        int position = cell - (codecs.length - measures.length);
        if (position < 0 || row.isNull(cell)) {
            return codec.write(row, cell);
        }
        Measure.Kind kind = measures[position].kind();
        if (kind == Measure.Kind.FLOATING_SUM) {
            ExactNumber sum = ExactNumber.read(row, cell);
            return codec.isBinary() ? sum.toBytes() : Double.valueOf(sum.doubleValue());
        }
        return kind == Measure.Kind.EXACT_SUM && codec.isBinary()
                ? ExactNumber.of(row.get(cell).number(), 0).toBytes()
                : codec.write(row, cell);
    }
}
