package dev.weir.runtime.flink;

import java.util.stream.StreamSupport;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.runtime.generated.GeneratedJoinCondition;
import org.apache.flink.table.runtime.operators.join.stream.StreamingJoinOperator;
import org.apache.flink.table.runtime.operators.join.stream.state.JoinRecordStateView;
import org.apache.flink.table.runtime.operators.join.stream.state.OuterJoinRecordStateView;
import org.apache.flink.table.runtime.operators.join.stream.utils.JoinInputSideSpec;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Flink's regular join, on the same state, for inputs whose updates come without their old rows.
 * Flink takes each for one more row. So it counts too many partners, and does not pad a row whose
 * last one is deleted. And it leaves the results of a row that no longer meets the condition.
 */
public final class UpsertJoinOperator extends StreamingJoinOperator {
    private static final long serialVersionUID = 1L;

    private final boolean testsMoreThanKeys;

    /** Takes the place of an operator that is not yet open. */
    @SuppressWarnings("unchecked") // The fields' declared types.
    public UpsertJoinOperator(StreamingJoinOperator join, boolean testsMoreThanKeys) {
        super(
                (InternalTypeInfo<RowData>) HiddenFields.read(join, "leftType"),
                (InternalTypeInfo<RowData>) HiddenFields.read(join, "rightType"),
                (GeneratedJoinCondition) HiddenFields.read(join, "generatedJoinCondition"),
                (JoinInputSideSpec) HiddenFields.read(join, "leftInputSideSpec"),
                (JoinInputSideSpec) HiddenFields.read(join, "rightInputSideSpec"),
                (Boolean) HiddenFields.read(join, "leftIsOuter"),
                (Boolean) HiddenFields.read(join, "rightIsOuter"),
                (boolean[]) HiddenFields.read(join, "filterNullKeys"),
                (Long) HiddenFields.read(join, "leftStateRetentionTime"),
                (Long) HiddenFields.read(join, "rightStateRetentionTime"));
        this.testsMoreThanKeys = testsMoreThanKeys;
    }

    @Override
    public void processElement1(StreamRecord<RowData> element) throws Exception {
        process(element.getValue(), true);
    }

    @Override
    public void processElement2(StreamRecord<RowData> element) throws Exception {
        process(element.getValue(), false);
    }

    private void process(RowData change, boolean isLeft) throws Exception {
        RowData old = testsMoreThanKeys ? storedVersionOf(change, isLeft) : null;
        if (RowDataUtil.isRetractMsg(change)) {
            // A delete may have only its key, and the condition needs the rest.
            retract(old == null ? change : old, change.getRowKind(), isLeft);
            return;
        }
        if (old != null && !leftIsOuter && !rightIsOuter) {
            deleteLostPairs(old, change, isLeft);
        } else if (old != null && !haveSamePartners(old, change, isLeft)) {
            retract(old, RowKind.DELETE, isLeft);
        }
        processElement(change, rowsOf(isLeft), rowsOf(!isLeft), isLeft, false);
    }

    /** The others are only updated, as their sink may take no deletes. */
    private void deleteLostPairs(RowData old, RowData row, boolean isLeft) throws Exception {
        for (RowData other : rowsIn(rowsOf(!isLeft))) {
            if (matches(old, other, isLeft) && !matches(row, other, isLeft)) {
                collector.collect(
                        new JoinedRowData(
                                RowKind.DELETE, isLeft ? old : other, isLeft ? other : old));
            }
        }
    }

    /** Flink pads a partner whose count is one, so only that much of each count is put right. */
    private void retract(RowData row, RowKind kind, boolean isLeft) throws Exception {
        KeySelector<RowData, RowData> keys = uniqueKeysOf(isLeft);
        if (keys != null && rowsOf(!isLeft) instanceof OuterJoinRecordStateView outer) {
            RowData key = keys.getKey(row);
            for (Tuple2<RowData, Integer> other : outer.getRecordsAndNumOfAssociations()) {
                if (matches(row, other.f0, isLeft)) {
                    int count =
                            hasPartnerBesides(other.f0, key, keys, isLeft)
                                    ? Math.max(2, other.f1)
                                    : 1;
                    if (count != other.f1) {
                        outer.updateNumOfAssociations(other.f0, count);
                    }
                }
            }
        }
        row.setRowKind(kind);
        processElement(row, rowsOf(isLeft), rowsOf(!isLeft), isLeft, false);
    }

    private boolean hasPartnerBesides(
            RowData other, RowData key, KeySelector<RowData, RowData> keys, boolean isLeft)
            throws Exception {
        for (RowData row : rowsIn(rowsOf(isLeft))) {
            if (matches(row, other, isLeft) && !keys.getKey(row).equals(key)) {
                return true;
            }
        }
        return false;
    }

    private @Nullable RowData storedVersionOf(RowData change, boolean isLeft) throws Exception {
        return isLeft
                ? storedVersionOf(change, leftInputSideSpec, leftRecordStateView, leftType)
                : storedVersionOf(change, rightInputSideSpec, rightRecordStateView, rightType);
    }

    /** A copy of the row that has the change's unique key, as a checkpoint may be reading it. */
    static @Nullable RowData storedVersionOf(
            RowData change,
            JoinInputSideSpec side,
            JoinRecordStateView rows,
            InternalTypeInfo<RowData> type)
            throws Exception {
        KeySelector<RowData, RowData> keys = side.getUniqueKeySelector();
        if (keys != null) {
            RowData key = keys.getKey(change);
            for (RowData row : rowsIn(rows)) {
                if (keys.getKey(row).equals(key)) {
                    return type.toRowSerializer().copy(row);
                }
            }
        }
        return null;
    }

    /** For an outer side with one row for each key, Flink's list keeps all that it has listed. */
    private static Iterable<RowData> rowsIn(JoinRecordStateView side) throws Exception {
        if (!(side instanceof OuterJoinRecordStateView outer)) {
            return side.getRecords();
        }
        Iterable<Tuple2<RowData, Integer>> counted = outer.getRecordsAndNumOfAssociations();
        return () ->
                StreamSupport.stream(counted.spliterator(), false).map(row -> row.f0).iterator();
    }

    private boolean haveSamePartners(RowData old, RowData row, boolean isLeft) throws Exception {
        for (RowData other : rowsIn(rowsOf(!isLeft))) {
            if (matches(old, other, isLeft) != matches(row, other, isLeft)) {
                return false;
            }
        }
        return true;
    }

    private boolean matches(RowData row, RowData other, boolean isLeft) {
        return isLeft ? joinCondition.apply(row, other) : joinCondition.apply(other, row);
    }

    private JoinRecordStateView rowsOf(boolean isLeft) {
        return isLeft ? leftRecordStateView : rightRecordStateView;
    }

    private @Nullable KeySelector<RowData, RowData> uniqueKeysOf(boolean isLeft) {
        return (isLeft ? leftInputSideSpec : rightInputSideSpec).getUniqueKeySelector();
    }
}
