package dev.weir.runtime.table;

import dev.weir.core.value.Value;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;

/** Turns SQL rows into the bytes by which they are stored and compared, and back. */
record BinaryRows(RowDataSerializer serializer) {

    Value encode(RowData row) {
        BinaryRowData binary = serializer.toBinaryRow(row);
        byte[] bytes =
                BinarySegmentUtils.copyToBytes(
                        binary.getSegments(), binary.getOffset(), binary.getSizeInBytes());
        // The kind is part of the bytes, and would keep a row apart from its retraction.
        wrap(bytes, RowKind.INSERT);
        return Value.ofBytes(bytes);
    }

    /**
     * A copy, as operators change and keep their input, and a snapshot may be reading the value.
     */
    BinaryRowData decode(Value row, RowKind kind) {
        return wrap(row.bytes().clone(), kind);
    }

    private BinaryRowData wrap(byte[] bytes, RowKind kind) {
        BinaryRowData row = new BinaryRowData(serializer.getArity());
        row.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
        row.setRowKind(kind);
        return row;
    }
}
