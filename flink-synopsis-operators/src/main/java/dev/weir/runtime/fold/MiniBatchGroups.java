package dev.weir.runtime.fold;

import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.flink.AggregateParts;
import dev.weir.runtime.flink.SqlInternals;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.aggregate.MiniBatchGroupAggFunction;
import org.apache.flink.table.runtime.operators.bundle.AbstractMapBundleOperator;
import org.apache.flink.table.runtime.operators.bundle.MapBundleFunction;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of the function of Flink's one-phase GROUP BY under mini-batch, which copies each
 * row and holds it until the batch ends. Flink's operator still decides when that is.
 */
@SuppressWarnings("serial") // It is made in the task.
public final class MiniBatchGroups extends MapBundleFunction<RowData, Object, RowData, RowData> {
    private final MiniBatchGroupAggFunction flinks;
    private final GroupBatch batch;
    private final KeyCache cache;

    private MiniBatchGroups(
            MiniBatchGroupAggFunction flinks,
            KeyCache cache,
            Consumer<StreamRecord<RowData>> output) {
        this.flinks = flinks;
        this.cache = cache;
        batch = new GroupBatch(AggregateParts.of(flinks), cache, output);
    }

    /** Takes an operator that is open and has no TTL. Any of another kind stays as it is. */
    public static void install(
            StreamOperator<RowData> operator,
            KeyCache cache,
            Consumer<StreamRecord<RowData>> output) {
        if (operator instanceof AbstractMapBundleOperator<?, ?, ?, ?> bundles
                && SqlInternals.functionOf(bundles) instanceof MiniBatchGroupAggFunction flinks) {
            MiniBatchGroups own = new MiniBatchGroups(flinks, cache, output);
            SqlInternals.replaceFunction(bundles, own, own.new Bundle());
        }
    }

    @Override
    public Object addInput(@Nullable Object unused, RowData row) throws Exception {
        batch.add(0, cache.current().key(), row);
        return this;
    }

    @Override
    public void finishBundle(Map<RowData, Object> bundle, Collector<RowData> unused)
            throws Exception {
        batch.drain(cache::select);
    }

    @Override
    public void close() throws Exception {
        flinks.close();
    }

    /** Holds nothing, as the batch finds its groups. The operator needs only its size. */
    private final class Bundle extends AbstractMap<RowData, Object> {
        @Override
        public int size() {
            return batch.size();
        }

        @Override
        public @Nullable Object get(Object key) {
            return null;
        }

        @Override
        public @Nullable Object put(RowData key, Object value) {
            return null;
        }

        @Override
        public Set<Entry<RowData, Object>> entrySet() {
            return Collections.emptySet();
        }
    }
}
