package dev.weir.planner.nodes;

import dev.weir.report.OperatorReport;
import org.apache.calcite.rel.RelNode;

/** A node of Weir's whose grade was worked out when it was chosen. */
public interface OwnGrade {
    OperatorReport grade();

    /** The same node, which shows what the finished plan around it adds to its grade. */
    default RelNode withGrade(OperatorReport grade) {
        return (RelNode) this;
    }
}
