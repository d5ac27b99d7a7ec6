package dev.weir.runtime.flink;

import dev.weir.runtime.cache.Backend;
import dev.weir.runtime.cache.Columns;
import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.state.CachingStore;
import java.util.Map;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.streaming.api.operators.sorted.state.BatchExecutionKeyedStateBackend;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.join.stream.StreamingMultiJoinOperator;

/** Puts a cache between an operator and its backend. */
public final class CachedBackends {
    private CachedBackends() {}

    @SuppressWarnings("unchecked") // The store has the same keys.
    public static Backend describe(KeyedStateBackend<RowData> backend) {
        if (backend instanceof BatchExecutionKeyedStateBackend) {
            throw new UnsupportedOperationException(
                    "This operator of Weir's cannot run with 'execution.runtime-mode' = 'BATCH'."
                            + " Use 'STREAMING', or create the table environment in batch mode.");
        }
        var store = (AbstractKeyedStateBackend<RowData>) BackendStates.storeOf(backend);
        // By name, as RocksDB need not be on the class path.
        boolean isRocksDb = backend.getClass().getSimpleName().equals("RocksDBKeyedStateBackend");
        return new Backend(
                backend,
                store.getKeyContext(),
                !BackendStates.holdsObjects(backend),
                isRocksDb ? RocksDbColumns.of(store) : Columns.NONE,
                ((Map<?, ?>) HiddenFields.read(backend, "keyValueStatesByName")).values());
    }

    /** Has an operator that is not yet open take its values and maps from a cache. */
    public static void install(
            KeyCache cache, KeyedStateBackend<?> backend, StreamOperator<?> operator) {
        if (operator instanceof AbstractStreamOperator<?> usual) {
            StreamingRuntimeContext context = usual.getRuntimeContext();
            context.setKeyedStateStore(storeOver(cache, backend, context));
        } else if (operator instanceof StreamingMultiJoinOperator join) {
            // It gives its context the handler's store when it opens.
            HiddenFields.replace(
                    HiddenFields.read(join, "stateHandler"),
                    "keyedStateStore",
                    storeOver(cache, backend, join.getRuntimeContext()));
        }
    }

    private static CachingStore storeOver(
            KeyCache cache, KeyedStateBackend<?> backend, StreamingRuntimeContext context) {
        return new CachingStore(
                backend,
                context,
                name -> BackendStates.needsTtl(backend, name),
                cache,
                (name, state) -> BackendStates.replace(backend, name, state));
    }
}
