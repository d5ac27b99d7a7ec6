package dev.weir.api;

import dev.weir.core.relation.Change;
import dev.weir.core.value.Tuple;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.operators.ProcessOperator;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/** Writes a relation's changelog. In a job's graph, it marks where SQL reads that relation. */
final class ChangelogRows<T> extends ProcessFunction<Tuple, Row> {
    private static final long serialVersionUID = 1L;

    private final RowBytes<T> bytes;
    private final boolean wraps;
    private final transient List<WindowStep> windows;

    ChangelogRows(RowBytes<T> bytes, TypeInformation<T> type, List<WindowStep> windows) {
        this.bytes = bytes;
        this.wraps = wraps(type);
        this.windows = windows;
    }

    static boolean wraps(TypeInformation<?> type) {
        return !Row.class.equals(type.getTypeClass());
    }

    @SuppressWarnings("unchecked") // Its class is Row.
    static TypeInformation<Row> typeOf(TypeInformation<?> type) {
        return wraps(type) ? Types.ROW(type) : (TypeInformation<Row>) type;
    }

    /** The windows behind a changelog. Empty if the step is no relation's changelog. */
    static List<WindowStep> windowsOf(Transformation<?> step) {
        return step instanceof OneInputTransformation<?, ?> one
                        && one.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
                        && factory.getOperator() instanceof ProcessOperator<?, ?> operator
                        && operator.getUserFunction() instanceof ChangelogRows<?> rows
                ? rows.windows
                : List.of();
    }

    @Override
    public void processElement(Tuple change, Context context, Collector<Row> out)
            throws IOException {
        long weight = change.getLong(Change.WEIGHT);
        for (long copy = 0; copy < Math.abs(weight); copy++) {
            T record = bytes.decode(change.get(Change.ROW));
            Row row = wraps ? Row.of(new Object[] {record}) : (Row) record;
            row.setKind(weight > 0 ? RowKind.INSERT : RowKind.DELETE);
            out.collect(row);
        }
    }
}
