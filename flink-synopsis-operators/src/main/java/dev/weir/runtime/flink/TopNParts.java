package dev.weir.runtime.flink;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.rank.AppendOnlyTopNFunction;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;

/**
 * How Flink's Top-N over inserts orders its rows. Of those that tie, the earlier is the better. A
 * sort key is valid until the next is asked for.
 */
public record TopNParts(
        KeySelector<RowData, RowData> sortKeys,
        Comparator<RowData> order,
        long firstRank,
        long lastRank,
        boolean emitsRank,
        RowDataSerializer rows,
        MapState<RowData, List<RowData>> state,
        Map<?, ?> buffers) {

    /** Takes a function that is open. Empty if a column gives the last rank. */
    @SuppressWarnings("unchecked") // The fields' declared types.
    public static Optional<TopNParts> of(AppendOnlyTopNFunction function) {
        var sortKeys =
                (KeySelector<RowData, RowData>) HiddenFields.read(function, "sortKeySelector");
        var order = (Comparator<RowData>) HiddenFields.read(function, "sortKeyComparator");
        var rows = (RowDataSerializer) HiddenFields.read(function, "inputRowSer");
        var state = (MapState<RowData, List<RowData>>) HiddenFields.read(function, "dataState");
        long first = (Long) HiddenFields.read(function, "rankStart");
        boolean emitsRank = (Boolean) HiddenFields.read(function, "outputRankNumber");
        Object helper = HiddenFields.find(function, "helper").orElse(function);
        Map<?, ?> buffers = WrappedState.asMap(HiddenFields.read(helper, "kvSortedMap"));
        var keys = Objects.requireNonNullElse(ReusedKeys.of(sortKeys), sortKeys);
        return HiddenFields.find(function, "constantRankEnd")
                .map(
                        last ->
                                new TopNParts(
                                        keys,
                                        order,
                                        first,
                                        (Long) last,
                                        emitsRank,
                                        rows,
                                        state,
                                        buffers));
    }
}
