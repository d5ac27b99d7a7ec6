package dev.weir.runtime.table;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What {@link ExactAggregate} must know of one of Flink's group aggregates.
 *
 * @param isGlobal whether it has no GROUP BY
 * @param calls its sums and means of FLOAT and DOUBLE
 */
record AggregateSpec(RowType input, RowType output, boolean isGlobal, List<Call> calls)
        implements Serializable {
    static final int NO_FILTER = -1;

    /** The numbers are columns: the result's in the output, and the others in the input. */
    record Call(Function function, boolean isDistinct, int argument, int filter, int result)
            implements Serializable {}

    /** Named as in a plan, where variances and deviations are already made of sums. */
    enum Function {
        SUM,
        SUM0,
        AVG
    }

    /**
     * Reads items such as {@code SUM_RETRACT(DISTINCT a) FILTER b AS c} from the description, as
     * the operator has its calls only as generated code.
     *
     * @return null if Flink's results need no correction
     */
    static @Nullable AggregateSpec parse(
            String description, RowType key, RowType input, RowType output) {
        boolean isGlobal = key.getFieldCount() == 0;
        if (!isGlobal && output.getChildren().stream().noneMatch(AggregateSpec::isFloating)) {
            return null;
        }
        String item =
                "(?:\\[|, )\\$?(SUM0?|AVG)(?:_RETRACT)?\\((DISTINCT )?(%1$s)\\)(?: FILTER (%1$s))?"
                        + " AS (%2$s)(?=, |]\\)$)";
        Matcher found =
                Pattern.compile(item.formatted(anyColumn(input), anyColumn(output)))
                        .matcher(description);
        List<Call> calls = new ArrayList<>();
        while (found.find()) {
            int argument = input.getFieldIndex(found.group(3));
            if (isFloating(input.getTypeAt(argument))) {
                calls.add(
                        new Call(
                                Function.valueOf(found.group(1)),
                                found.group(2) != null,
                                argument,
                                found.group(4) == null
                                        ? NO_FILTER
                                        : input.getFieldIndex(found.group(4)),
                                output.getFieldIndex(found.group(5))));
            }
        }
        return new AggregateSpec(input, output, isGlobal, calls);
    }

    private static String anyColumn(RowType row) {
        return row.getFieldNames().stream().map(Pattern::quote).collect(Collectors.joining("|"));
    }

    private static boolean isFloating(LogicalType type) {
        return type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
    }
}
