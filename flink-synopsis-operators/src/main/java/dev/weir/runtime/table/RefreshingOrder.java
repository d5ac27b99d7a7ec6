package dev.weir.runtime.table;

import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.GeneratedRecordComparator;
import org.apache.flink.table.runtime.generated.RecordComparator;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * The order of a Top-1 over upserts, in which an update comes before the row that it replaces if
 * their sort keys are equal. It compares whole rows, the arriving one first.
 */
public final class RefreshingOrder extends GeneratedRecordComparator {
    private static final long serialVersionUID = 1L;

    /** Gives the Top-1 whole rows to compare. */
    public static final KeySelector<RowData, RowData> WHOLE_ROW = row -> row;

    private final GeneratedRecordComparator order;
    private final KeySelector<RowData, RowData> sortKey;
    private final KeySelector<RowData, RowData> upsertKey;

    public RefreshingOrder(
            GeneratedRecordComparator order,
            KeySelector<RowData, RowData> sortKey,
            KeySelector<RowData, RowData> upsertKey) {
        super(order.getClassName(), order.getCode(), order.getReferences());
        this.order = order;
        this.sortKey = sortKey;
        this.upsertKey = upsertKey;
    }

    @Override
    public RecordComparator newInstance(ClassLoader loader) {
        RecordComparator bySortKey = order.newInstance(loader);
        return (arriving, best) -> {
            try {
                int sign = bySortKey.compare(sortKey.getKey(arriving), sortKey.getKey(best));
                return sign == 0 && upsertKey.getKey(arriving).equals(upsertKey.getKey(best))
                        ? -1
                        : sign;
            } catch (Exception e) {
                throw new FlinkRuntimeException(e);
            }
        };
    }
}
