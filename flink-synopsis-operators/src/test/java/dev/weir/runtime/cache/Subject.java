package dev.weir.runtime.cache;

import dev.weir.core.closing.OpenKey;
import dev.weir.core.tree.Page;
import dev.weir.core.tree.PageStore;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.flink.BackendStates;
import dev.weir.runtime.flink.CachedBackends;
import dev.weir.runtime.state.CachingStore;
import dev.weir.runtime.state.KeyTimers;
import dev.weir.runtime.state.PageSerializer;
import dev.weir.runtime.state.StoredKeys;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.KeyedStateStore;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamMap;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;

/** A record, a value and a map for each key, in a backend with or without a cache. */
final class Subject implements AutoCloseable {
    /** How a key's number becomes its row. */
    enum Keys {
        NUMBERS(new IntType(), 3),
        /** Of many lengths and alphabets, some prefixes of others, in two bytes of key groups. */
        TEXTS(VarCharType.STRING_TYPE, 300),
        /** The same, side by side. */
        CLOSE_TEXTS(VarCharType.STRING_TYPE, 1);

        private static final Map<String, Integer> NUMBERS_OF_TEXTS =
                IntStream.range(0, 4_000)
                        .boxed()
                        .collect(Collectors.toMap(Keys::textOf, key -> key));

        private final InternalTypeInfo<RowData> type;
        private final int groups;

        Keys(LogicalType field, int groups) {
            type = InternalTypeInfo.ofFields(field);
            this.groups = groups;
        }

        RowData rowOf(int key) {
            return GenericRowData.of(this == NUMBERS ? key : StringData.fromString(textOf(key)));
        }

        private static String textOf(int key) {
            return switch (key % 4) {
                case 0 -> "\0".repeat(key % 64) + (key < 64 ? "" : key);
                case 1 -> new UUID(key, -key).toString();
                case 2 -> "order-" + "7".repeat(key % 64) + (key < 64 ? "" : "-" + key);
                default -> "größe " + key;
            };
        }

        int numberOf(RowData row) {
            if (this == NUMBERS) {
                return row.getInt(0);
            }
            return NUMBERS_OF_TEXTS.get(row.getString(0).toString());
        }
    }

    final ValueState<long[]> value;
    final ValueState<RowData> totals;
    final MapState<String, long[]> map;

    /** Null if there is none. */
    final KeyCache cache;

    /** How often the cache has searched RocksDB's columns. */
    int reads;

    private final StreamMap<RowData, RowData> operator = new StreamMap<>(row -> row);
    private final KeyedOneInputStreamOperatorTestHarness<RowData, RowData, RowData> harness;
    private final KeyedStateBackend<RowData> backend;
    private final ValueState<Long> deadline;
    private final Keys keys;
    private final RowDataSerializer rows;
    private long checkpoint;
    private int selections;

    Subject(StateBackend kind, long cacheBytes, OperatorSubtaskState saved) throws Exception {
        this(Keys.NUMBERS, kind, cacheBytes, saved);
    }

    /** Has no cache if that may take no bytes. */
    Subject(Keys keys, StateBackend kind, long cacheBytes, OperatorSubtaskState saved)
            throws Exception {
        this.keys = keys;
        rows = keys.type.toRowSerializer();
        harness =
                new KeyedOneInputStreamOperatorTestHarness<>(
                        operator, row -> row, keys.type, keys.groups, 1, 0);
        harness.setStateBackend(kind);
        if (saved != null) {
            harness.initializeState(saved);
        }
        harness.open();
        backend = operator.getKeyedStateBackend();
        deadline =
                cacheBytes > 0
                        ? null
                        : operator.getKeyedStateStore()
                                .getState(new ValueStateDescriptor<>("deadline", Types.LONG));
        cache =
                cacheBytes == 0
                        ? null
                        : new KeyCache(
                                counting(CachedBackends.describe(backend)),
                                new CacheBudget(cacheBytes));
        KeyedStateStore store =
                cache == null
                        ? operator.getKeyedStateStore()
                        : new CachingStore(
                                backend,
                                operator.getRuntimeContext(),
                                name -> false,
                                cache,
                                (name, state) -> BackendStates.replace(backend, name, state));
        var longs = LongPrimitiveArraySerializer.INSTANCE;
        value = store.getState(new ValueStateDescriptor<>("value", longs));
        totals =
                store.getState(
                        new ValueStateDescriptor<>(
                                "totals",
                                new RowDataSerializer(new BigIntType(), VarCharType.STRING_TYPE)));
        map = store.getMapState(new MapStateDescriptor<>("map", StringSerializer.INSTANCE, longs));
        if (cache != null) {
            new StoredKeys(operator, "records", new PageSerializer("test")).restoreInto(cache);
        }
    }

    private Backend counting(Backend real) {
        Columns columns =
                new Columns() {
                    @Override
                    public Column columnOf(State state) {
                        Column column = real.columns().columnOf(state);
                        return column == null ? null : counting(column);
                    }

                    @Override
                    public void commit() {
                        real.columns().commit();
                    }
                };
        return new Backend(
                real.keyed(), real.context(), real.holdsBytes(), columns, real.openStates());
    }

    private Columns.Column counting(Columns.Column column) {
        Class<?>[] type = {Columns.Column.class};
        InvocationHandler counter =
                (proxy, method, arguments) -> {
                    reads += List.of("get", "list", "clear").contains(method.getName()) ? 1 : 0;
                    return method.invoke(column, arguments);
                };
        return (Columns.Column) Proxy.newProxyInstance(type[0].getClassLoader(), type, counter);
    }

    void select(int key) {
        BinaryRowData reused = rows.toBinaryRow(keys.rowOf(key));
        // Rows come one way, and Flink's timers and batches the other.
        if (cache != null && ++selections % 3 != 0) {
            cache.select(reused);
        } else {
            backend.setCurrentKey(reused.copy());
        }
    }

    OpenKey record() throws Exception {
        if (cache != null) {
            return cache.record();
        }
        return deadline.value() == null ? null : OpenKey.until(deadline.value());
    }

    void setRecord(OpenKey record) throws Exception {
        if (cache == null) {
            deadline.update(record == null ? null : record.deadline());
        } else {
            cache.setRecord(record);
        }
    }

    void evict() throws Exception {
        if (cache != null && cache.discard()) {
            return;
        }
        value.clear();
        map.clear();
        setRecord(null);
        if (cache != null) {
            cache.release();
        }
    }

    /** Evicts the keys that are due below a point, a few at a time, and returns them in order. */
    List<Integer> closeBelow(long point, int count) throws Exception {
        List<Integer> closed = new ArrayList<>();
        for (int key = 0; cache == null && key < count; key++) {
            select(key);
            if (record() != null && record().due() < point) {
                closed.add(key);
                evict();
            }
        }
        for (boolean isDone = cache == null; !isDone; ) {
            isDone =
                    cache.fireBelow(
                            point,
                            () -> closed.size() % 5 == 0,
                            key -> {
                                closed.add(keys.numberOf(key));
                                evict();
                            });
        }
        return closed.stream().sorted().toList();
    }

    /** Writes the current key's record and deadline as release 0.1.0 did. */
    void saveAsFirstRelease(OpenKey record) throws Exception {
        backend.getPartitionedState(
                        PageStore.ROOT,
                        LongSerializer.INSTANCE,
                        new ValueStateDescriptor<>("records", new PageSerializer("test")))
                .update(Page.EMPTY_ROOT.inserting(0, Tuple.EMPTY, record.saved()));
        KeyTimers<RowData> timers = new KeyTimers<>(operator, "deadlines", time -> {});
        timers.set(record.due());
        timers.flush();
    }

    /** How much the backend has in that form. */
    long entriesOfFirstRelease() {
        try (Stream<?> records = backend.getKeysAndNamespaces("records")) {
            return records.count() + harness.numEventTimeTimers();
        }
    }

    /** How many pages of records the backend has. */
    long storedPages() {
        try (Stream<?> pages = backend.getKeysAndNamespaces(StoredKeys.NAME)) {
            return pages.count();
        }
    }

    /** Takes only the synchronous part. */
    OperatorSnapshotFutures snapshot() throws Exception {
        return operator.snapshotState(
                ++checkpoint,
                0,
                CheckpointOptions.forCheckpointWithDefaultLocation(),
                new MemCheckpointStreamFactory(1 << 26));
    }

    /** The keys of which the backend itself has state. */
    List<Integer> storedKeys() {
        return Stream.of("value", "map")
                .flatMap(backend::getKeysAndNamespaces)
                .map(key -> key.f0)
                .distinct()
                .map(keys::numberOf)
                .toList();
    }

    /** All that there is of the keys below a number. */
    Map<String, String> contents(int count) throws Exception {
        Map<String, String> all = new TreeMap<>();
        for (int key = 0; key < count; key++) {
            select(key);
            all.put(
                    key + "",
                    (record() == null ? "" : record().deadline()) + Arrays.toString(value.value()));
            for (Map.Entry<String, long[]> entry : map.entries()) {
                all.put(key + " " + entry.getKey(), Arrays.toString(entry.getValue()));
            }
        }
        return all;
    }

    @Override
    public void close() throws Exception {
        harness.close();
    }
}
