package dev.weir.runtime.state;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.io.IOException;
import java.math.BigInteger;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/**
 * Writes the number of cells, then a header for each: a small number itself, or the kind of value
 * and the length of the bytes that follow. Equal tuples give equal bytes, as keys need.
 */
public final class TupleSerializer extends TypeSerializerSingleton<Tuple> {
    private static final long serialVersionUID = 1L;

    public static final TupleSerializer INSTANCE = new TupleSerializer();

    private static final int KIND_BITS = 2;
    private static final int SMALL_NUMBER = 0;
    private static final int NULL = 1;
    private static final int LARGE_NUMBER = 2;
    private static final int TEXT = 3;

    private TupleSerializer() {}

    @Override
    public void serialize(Tuple tuple, DataOutputView out) throws IOException {
        Varints.write(tuple.size(), out);
        for (int cell = 0; cell < tuple.size(); cell++) {
            long number = tuple.getLong(cell);
            long zigzag = (number << 1) ^ (number >> 63);
            if (tuple.isLong(cell) && zigzag >>> (Long.SIZE - KIND_BITS) == 0) {
                Varints.write(zigzag << KIND_BITS | SMALL_NUMBER, out);
            } else if (tuple.isNull(cell)) {
                Varints.write(NULL, out);
            } else {
                Value value = tuple.get(cell);
                byte[] bytes = value.isNumber() ? value.number().toByteArray() : value.bytes();
                Varints.write(
                        (long) bytes.length << KIND_BITS | (value.isNumber() ? LARGE_NUMBER : TEXT),
                        out);
                out.write(bytes);
            }
        }
    }

    @Override
    public Tuple deserialize(DataInputView in) throws IOException {
        int size = (int) Varints.read(in);
        Tuple tuple = size == 0 ? Tuple.EMPTY : new Tuple(size);
        for (int cell = 0; cell < size; cell++) {
            long header = Varints.read(in);
            long payload = header >>> KIND_BITS;
            int kind = (int) header & ((1 << KIND_BITS) - 1);
            if (kind == SMALL_NUMBER) {
                tuple.set(cell, (payload >>> 1) ^ -(payload & 1));
            } else if (kind == NULL) {
                tuple.set(cell, Value.NULL);
            } else {
                byte[] bytes = new byte[(int) payload];
                in.readFully(bytes);
                tuple.set(
                        cell,
                        kind == TEXT ? Value.ofBytes(bytes) : Value.of(new BigInteger(bytes)));
            }
        }
        return tuple;
    }

    @Override
    public Tuple deserialize(Tuple reuse, DataInputView in) throws IOException {
        return deserialize(in);
    }

    /** A tuple does not change once Flink has it. */
    @Override
    public boolean isImmutableType() {
        return true;
    }

    @Override
    public Tuple createInstance() {
        return Tuple.EMPTY;
    }

    @Override
    public Tuple copy(Tuple tuple) {
        return tuple;
    }

    @Override
    public Tuple copy(Tuple tuple, Tuple reuse) {
        return tuple;
    }

    @Override
    public void copy(DataInputView in, DataOutputView out) throws IOException {
        serialize(deserialize(in), out);
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public TypeSerializerSnapshot<Tuple> snapshotConfiguration() {
        return new SnapshotV1();
    }

    /** Savepoints name this class, which is how they record the format's version. */
    public static final class SnapshotV1 extends SimpleTypeSerializerSnapshot<Tuple> {
        public SnapshotV1() {
            super(() -> INSTANCE);
        }
    }
}
