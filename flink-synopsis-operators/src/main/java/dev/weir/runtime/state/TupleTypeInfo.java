package dev.weir.runtime.state;

import dev.weir.core.value.Tuple;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/** Makes Flink ship and key tuples with {@link TupleSerializer}. */
public final class TupleTypeInfo extends TypeInformation<Tuple> {
    private static final long serialVersionUID = 1L;

    public static final TupleTypeInfo INSTANCE = new TupleTypeInfo();

    private TupleTypeInfo() {}

    @Override
    public TypeSerializer<Tuple> createSerializer(SerializerConfig config) {
        return TupleSerializer.INSTANCE;
    }

    @Override
    public Class<Tuple> getTypeClass() {
        return Tuple.class;
    }

    @Override
    public boolean isKeyType() {
        return true;
    }

    @Override
    public boolean isBasicType() {
        return false;
    }

    @Override
    public boolean isTupleType() {
        return false;
    }

    @Override
    public int getArity() {
        return 1;
    }

    @Override
    public int getTotalFields() {
        return 1;
    }

    @Override
    public boolean canEqual(@Nullable Object other) {
        return other instanceof TupleTypeInfo;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TupleTypeInfo;
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    @Override
    public String toString() {
        return "WeirTuple";
    }
}
