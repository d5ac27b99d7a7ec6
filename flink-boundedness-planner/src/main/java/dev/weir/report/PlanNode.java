package dev.weir.report;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One node of the plan that would run. It holds no connector options.
 *
 * @param name the name in EXPLAIN, such as {@code Calc}
 * @param table the table that it reads or writes, or null
 * @param inputs positions in {@link QueryReport#plan()}, all before this node's own
 * @param grade null if the node stores nothing
 */
public record PlanNode(
        String name, @Nullable String table, List<Integer> inputs, @Nullable OperatorReport grade) {

    public PlanNode {
        inputs = List.copyOf(inputs);
    }
}
