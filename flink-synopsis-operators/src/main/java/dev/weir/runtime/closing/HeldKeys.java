package dev.weir.runtime.closing;

import dev.weir.core.tree.PageStore;
import dev.weir.runtime.cache.KeyCache;
import dev.weir.runtime.flink.InputRows;
import dev.weir.runtime.flink.StoredResults;
import dev.weir.runtime.flink.WrappedState;
import dev.weir.runtime.state.KeyedPages;
import java.io.IOException;
import java.util.List;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.table.data.RowData;

/** The state of the operator within a closing layer. Calls are about the current key. */
interface HeldKeys {
    /** Takes an operator that is open. */
    static HeldKeys of(
            KeyedStateBackend<RowData> backend,
            StreamOperator<RowData> operator,
            ClosingPlan plan,
            WrappedTimers<?> timers)
            throws Exception {
        if (operator instanceof Evictable own) {
            return new Weirs(own);
        }
        WrappedState state = new WrappedState(backend, operator, timers::deleteCleanup);
        List<Integer> widths = plan.inputs().stream().map(input -> input.fields().width()).toList();
        return new Flinks(
                StoredResults.functionOf(operator),
                state,
                new InputRows(backend, operator, state, widths));
    }

    /** Each key that has state has a value in one of these. */
    List<String> states();

    /** That of those values. */
    Object namespace();

    boolean holdsKey() throws Exception;

    /** Rows of an input that are stored whole, until there are enough. */
    List<RowData> rowsOf(int input, int enough) throws Exception;

    /** Updates of the results that stand to themselves. */
    default List<RowData> repeatedResults(RowData key) throws Exception {
        return List.of();
    }

    void evict(RowData key) throws IOException;

    /** Evicts the key and its record in one step, or returns false if the cache cannot. */
    default boolean discard(RowData key, KeyCache cache) {
        return false;
    }

    /** Of one of Flink's operators. */
    record Flinks(Object function, WrappedState state, InputRows rows) implements HeldKeys {
        @Override
        public List<String> states() {
            return state.names();
        }

        @Override
        public Object namespace() {
            return VoidNamespace.INSTANCE;
        }

        @Override
        public boolean holdsKey() throws Exception {
            return state.holdsKey();
        }

        @Override
        public List<RowData> rowsOf(int input, int enough) throws Exception {
            return rows.of(input, enough);
        }

        @Override
        public List<RowData> repeatedResults(RowData key) throws Exception {
            return StoredResults.repeated(function, key, rows);
        }

        @Override
        public void evict(RowData key) throws IOException {
            state.evict(key);
        }

        @Override
        public boolean discard(RowData key, KeyCache cache) {
            boolean isGone = cache.discard();
            if (isGone) {
                state.dropCopies(key);
            }
            return isGone;
        }
    }

    /** Of one of Weir's. */
    record Weirs(Evictable operator) implements HeldKeys {
        @Override
        public List<String> states() {
            return List.of(KeyedPages.USUAL_NAME);
        }

        @Override
        public Object namespace() {
            return PageStore.ROOT;
        }

        @Override
        public boolean holdsKey() {
            return operator.holdsCurrentKey();
        }

        @Override
        public List<RowData> rowsOf(int input, int enough) {
            return List.of();
        }

        @Override
        public void evict(RowData key) {
            operator.evictCurrentKey();
        }
    }
}
