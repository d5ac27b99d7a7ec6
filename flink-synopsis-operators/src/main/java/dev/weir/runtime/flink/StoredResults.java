package dev.weir.runtime.flink;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.runtime.operators.bundle.AbstractMapBundleOperator;
import org.apache.flink.table.runtime.operators.join.stream.StreamingSemiAntiJoinOperator;
import org.apache.flink.table.runtime.operators.join.stream.state.OuterJoinRecordStateView;
import org.apache.flink.table.runtime.operators.over.AbstractNonTimeUnboundedPrecedingOver;
import org.apache.flink.table.runtime.operators.over.NonTimeRangeUnboundedPrecedingFunction;
import org.apache.flink.table.runtime.operators.rank.AbstractTopNFunction;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** The results for the current key of an operator at which a row can arrive and change none. */
public final class StoredResults {
    private static final RowData NOTHING = new GenericRowData(0);

    private StoredResults() {}

    /** What computes an operator's results. Ask before Weir replaces that of a mini-batch. */
    public static Object functionOf(StreamOperator<?> operator) {
        if (operator instanceof KeyedProcessOperator<?, ?, ?> keyed) {
            return keyed.getUserFunction();
        }
        return operator instanceof AbstractMapBundleOperator
                ? HiddenFields.read(operator, "function")
                : operator;
    }

    /** Updates of each result to itself. Empty for the function of any other operator. */
    public static List<RowData> repeated(Object function, RowData key, InputRows rows)
            throws Exception {
        List<RowData> changes = new ArrayList<>();
        Boolean retracts = sendsOldRows(function);
        if (retracts != null) {
            for (RowData result : resultsOf(function, key, rows)) {
                if (retracts) {
                    changes.add(new JoinedRowData(RowKind.UPDATE_BEFORE, result, NOTHING));
                }
                changes.add(new JoinedRowData(RowKind.UPDATE_AFTER, result, NOTHING));
            }
        }
        return changes;
    }

    /** Null if it has no results to repeat. */
    private static @Nullable Boolean sendsOldRows(Object function) {
        if (function instanceof StreamingSemiAntiJoinOperator) {
            return !(function instanceof UpsertSemiJoinOperator);
        }
        if (function instanceof AbstractNonTimeUnboundedPrecedingOver) {
            return true;
        }
        return (Boolean) HiddenFields.find(function, "generateUpdateBefore").orElse(null);
    }

    /**
     * One more partner changes nothing for a row that has some, until it is the last to go. An anti
     * join must not return such a row, not even for a moment, so it has nothing to repeat.
     */
    private static List<RowData> withPartners(StreamingSemiAntiJoinOperator join) throws Exception {
        if ((Boolean) HiddenFields.read(join, "isAntiJoin")) {
            return List.of();
        }
        var rows = (OuterJoinRecordStateView) HiddenFields.read(join, "leftRecordStateView");
        List<RowData> results = new ArrayList<>();
        for (Tuple2<RowData, Integer> row : rows.getRecordsAndNumOfAssociations()) {
            if (row.f1 > 0) {
                results.add(row.f0);
            }
        }
        return results;
    }

    private static List<RowData> resultsOf(Object function, RowData key, InputRows rows)
            throws Exception {
        if (function instanceof StreamingSemiAntiJoinOperator join) {
            return withPartners(join);
        }
        if (function instanceof AbstractTopNFunction topN) {
            return ranked(topN, rows.of(0, Integer.MAX_VALUE));
        }
        if (function instanceof AbstractNonTimeUnboundedPrecedingOver<?> over) {
            return running(over);
        }
        Optional<Object> calls =
                HiddenFields.find(function, "globalAgg")
                        .or(() -> HiddenFields.find(function, "function"));
        if (!(calls.orElse(null) instanceof AggsHandleFunction aggregates)) {
            return rows.of(0, 1);
        }
        if (((ValueState<?>) HiddenFields.read(function, "accState")).value()
                instanceof RowData accumulators) {
            aggregates.setAccumulators(accumulators);
            return List.of(new JoinedRowData(key, aggregates.getValue()));
        }
        return List.of();
    }

    /** Those of an OVER window that is ordered by no time. Rows that tie share a RANGE. */
    @SuppressWarnings("unchecked") // They are the types of Flink's fields.
    private static List<RowData> running(AbstractNonTimeUnboundedPrecedingOver<?> over)
            throws Exception {
        var order =
                (ValueState<List<Tuple2<RowData, List<Long>>>>)
                        HiddenFields.read(over, "sortedListState");
        var rows = (MapState<Long, RowData>) HiddenFields.read(over, "valueMapState");
        var calls = (AggsHandleFunction) HiddenFields.read(over, "aggFuncs");
        boolean isRange = over instanceof NonTimeRangeUnboundedPrecedingFunction;
        List<RowData> results = new ArrayList<>();
        calls.setAccumulators(calls.createAccumulators());
        for (var ties :
                Objects.requireNonNullElse(order.value(), List.<Tuple2<RowData, List<Long>>>of())) {
            List<RowData> frameEnd = new ArrayList<>();
            for (Iterator<Long> ids = ties.f1.iterator(); ids.hasNext(); ) {
                RowData row = rows.get(ids.next());
                calls.accumulate(row);
                frameEnd.add(row);
                if (!isRange || !ids.hasNext()) {
                    RowData values = calls.getValue();
                    frameEnd.forEach(each -> results.add(new JoinedRowData(each, values)));
                    frameEnd.clear();
                }
            }
        }
        calls.resetAccumulators();
        calls.cleanup();
        return results;
    }

    /**
     * Flink can store more rows than it returns. Those that tie come in the order of their ranks.
     */
    @SuppressWarnings("unchecked") // They are the types of Flink's fields.
    private static List<RowData> ranked(AbstractTopNFunction topN, List<RowData> rows)
            throws Exception {
        var selector = (KeySelector<RowData, RowData>) HiddenFields.read(topN, "sortKeySelector");
        var order = (Comparator<RowData>) HiddenFields.read(topN, "sortKeyComparator");
        List<Tuple2<RowData, RowData>> sorted = new ArrayList<>();
        for (RowData row : rows) {
            sorted.add(Tuple2.of(selector.getKey(row), row));
        }
        sorted.sort(Comparator.comparing(each -> each.f0, order));
        Function<RowData, Long> end =
                HiddenFields.find(topN, "rankEndFetcher")
                        .map(fetcher -> (Function<RowData, Long>) fetcher)
                        .orElse(row -> (Long) HiddenFields.read(topN, "constantRankEnd"));
        long start = (Long) HiddenFields.read(topN, "rankStart");
        boolean hasNumbers = (Boolean) HiddenFields.read(topN, "outputRankNumber");
        List<RowData> results = new ArrayList<>();
        for (long rank = 1; rank <= sorted.size(); rank++) {
            RowData row = sorted.get((int) rank - 1).f1;
            if (rank >= start && rank <= end.apply(row)) {
                results.add(new JoinedRowData(row, hasNumbers ? GenericRowData.of(rank) : NOTHING));
            }
        }
        return results;
    }
}
