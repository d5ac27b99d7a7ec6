package dev.weir.runtime.check;

import dev.weir.runtime.wrapper.Layer;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.FlinkRuntimeException;

/** Fails the job at a delete for a sink that takes none, and might write it as a row. */
public final class NoDeletes extends Layer {
    private static final long serialVersionUID = 1L;

    private final String sink;

    public NoDeletes(String sink) {
        this.sink = sink;
    }

    @Override
    protected void collect(StreamRecord<RowData> record) {
        if (record.getValue().getRowKind() == RowKind.DELETE) {
            throw new FlinkRuntimeException(
                    "Table sink '"
                            + sink
                            + "' doesn't support consuming delete changes, but an update has made"
                            + " a result of a join fail its condition. Use a sink that takes"
                            + " deletes, or move the condition to the select list.");
        }
        output.collect(record);
    }
}
