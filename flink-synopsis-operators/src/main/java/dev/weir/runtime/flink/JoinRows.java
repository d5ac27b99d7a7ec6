package dev.weir.runtime.flink;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.internal.InternalKvState;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.JoinCondition;
import org.apache.flink.table.runtime.operators.join.stream.AbstractStreamingJoinOperator;
import org.apache.flink.table.runtime.operators.join.stream.StreamingJoinOperator;
import org.apache.flink.table.runtime.operators.join.stream.keyselector.JoinKeyExtractor;
import org.apache.flink.table.runtime.operators.join.stream.utils.JoinInputSideSpec;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a regular join or a multi-join stores of one input, for the current key.
 *
 * <p>Flink keeps one row, a map from unique keys to rows, or a map from rows to their numbers. An
 * outer side pairs each value with a count of partners. A multi-join puts the input's own join key
 * before the map's key. A row's <em>address</em> is that map key, and is empty if there is no map.
 */
public final class JoinRows {
    /** The address of the only row of a key. */
    public static final RowData ONLY = GenericRowData.of();

    private final int input;
    private final int width;
    private final String name;
    private final KeyedStateBackend<RowData> backend;
    private final JoinInputSideSpec spec;
    private final InternalKvState<?, ?, ?> state;
    private final RowDataSerializer addresses;

    /** Null unless it is a multi-join that has a join key for this input. */
    private final @Nullable JoinKeyExtractor joinKeys;

    /** Takes an operator that is open, and the number of fields in the input's rows. */
    public JoinRows(
            KeyedStateBackend<RowData> backend, StreamOperator<?> join, int input, int width) {
        this.backend = backend;
        this.input = input;
        this.width = width;
        if (join instanceof AbstractStreamingJoinOperator) {
            String side = input == 0 ? "left" : "right";
            name = side + "-records";
            spec = (JoinInputSideSpec) HiddenFields.read(join, side + "InputSideSpec");
            joinKeys = null;
        } else {
            name = "multi-join-input-" + input;
            spec = (JoinInputSideSpec) ((List<?>) HiddenFields.read(join, "inputSpecs")).get(input);
            var keys = (JoinKeyExtractor) HiddenFields.read(join, "keyExtractor");
            joinKeys = keys.getJoinKeyType(input) == null ? null : keys;
        }
        var all = (Map<?, ?>) HiddenFields.read(backend, "keyValueStatesByName");
        state = (InternalKvState<?, ?, ?>) Objects.requireNonNull(all.get(name), name);
        addresses =
                state.getValueSerializer() instanceof MapSerializer<?, ?> map
                        ? (RowDataSerializer) map.getKeySerializer().duplicate()
                        : new RowDataSerializer();
    }

    /** The condition of a regular join that is open. It reads the current key. */
    public static JoinCondition conditionOf(StreamOperator<?> join) {
        return (JoinCondition) HiddenFields.read(join, "joinCondition");
    }

    /** Whether a result of a regular join has padding, and not a row of NULLs, for an input. */
    public static boolean isPadded(StreamOperator<?> join, RowData result, int input) {
        Object part = HiddenFields.read(result, input == 0 ? "row1" : "row2");
        Object padding = HiddenFields.read(join, input == 0 ? "leftNullRow" : "rightNullRow");
        return part == padding;
    }

    /** The second input of a RIGHT join, and the first of any other regular one. */
    public static int paddedInputOf(AbstractStreamingJoinOperator join) {
        return join instanceof StreamingJoinOperator
                        && !(Boolean) HiddenFields.read(join, "leftIsOuter")
                        && (Boolean) HiddenFields.read(join, "rightIsOuter")
                ? 1
                : 0;
    }

    public RowDataSerializer addressSerializer() {
        return (RowDataSerializer) addresses.duplicate();
    }

    /** Returns a new row. */
    public RowData addressOf(RowData row) throws Exception {
        RowKind kind = row.getRowKind();
        row.setRowKind(RowKind.INSERT);
        RowData address = addresses.toBinaryRow(keyOf(row)).copy();
        row.setRowKind(kind);
        return address;
    }

    public boolean hasUniqueKey() {
        return spec.hasUniqueKey();
    }

    /** What tells an insert from the other rows of its key. It can be the row itself. */
    public RowData keyOf(RowData row) throws Exception {
        if (state instanceof InternalValueState) {
            return ONLY;
        }
        KeySelector<RowData, RowData> unique = spec.getUniqueKeySelector();
        RowData own = unique == null ? row : unique.getKey(row);
        if (joinKeys == null) {
            return own;
        }
        RowData joinKey = Objects.requireNonNull(joinKeys.getJoinKey(row, input));
        return spec.joinKeyContainsUniqueKey() ? joinKey : GenericRowData.of(joinKey, own);
    }

    /** The name of its state. */
    public String name() {
        return name;
    }

    /** A row, and how often it is there. */
    public record Held(RowData row, int copies) {}

    /** Each different row. On the heap, it is valid only until the join changes. */
    public Iterator<Held> iterator() throws Exception {
        if (state instanceof InternalValueState<?, ?, ?> one) {
            return Stream.ofNullable(held(ONLY, one.value())).iterator();
        }
        return StreamSupport.stream(map().entries().spliterator(), false)
                .map(entry -> Objects.requireNonNull(held(entry.getKey(), entry.getValue())))
                .iterator();
    }

    /** What is at an address. */
    public @Nullable Held get(RowData address) throws Exception {
        if (state instanceof InternalValueState<?, ?, ?> one) {
            return held(address, one.value());
        }
        RowData key = storedForm(address);
        return held(key, map().get(key));
    }

    /** Removes what is at an address if it passes a test. The join emits nothing for that. */
    public @Nullable Held remove(RowData address, Predicate<RowData> test) throws Exception {
        Held found = get(address);
        if (found == null || !test.test(found.row)) {
            return null;
        }
        if (state instanceof InternalValueState) {
            state.clear();
        } else {
            map().remove(storedForm(address));
        }
        return found;
    }

    /**
     * Flink 2.2 leaves composite keys on the heap as objects, until a restore makes them binary.
     */
    private RowData storedForm(RowData address) throws Exception {
        return isComposite() && !backend.isSafeToReuseKVState() && !map().contains(address)
                ? GenericRowData.of(
                        address.getRow(0, joinKeyWidth()), address.getRow(1, ownWidth()))
                : address;
    }

    private @Nullable Held held(RowData address, @Nullable Object value) {
        return value == null ? null : new Held(rowOf(address, value), copiesOf(value));
    }

    private boolean isComposite() {
        return joinKeys != null && !spec.joinKeyContainsUniqueKey();
    }

    private int joinKeyWidth() {
        return Objects.requireNonNull(Objects.requireNonNull(joinKeys).getJoinKeyType(input))
                .getFieldCount();
    }

    private int ownWidth() {
        InternalTypeInfo<RowData> unique = spec.getUniqueKeyType();
        return unique == null ? width : unique.toRowSize();
    }

    private RowData rowOf(RowData address, Object value) {
        if (withoutPartners(value) instanceof RowData row) {
            return row;
        }
        return isComposite() ? address.getRow(1, width) : address;
    }

    private static int copiesOf(Object value) {
        return withoutPartners(value) instanceof Integer copies ? copies : 1;
    }

    private static Object withoutPartners(Object value) {
        return value instanceof Tuple2<?, ?> pair ? pair.f0 : value;
    }

    @SuppressWarnings("unchecked") // All of its maps have rows as keys.
    private InternalMapState<?, ?, RowData, Object> map() {
        return (InternalMapState<?, ?, RowData, Object>) state;
    }
}
