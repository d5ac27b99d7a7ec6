package dev.weir.planner.nodes;

import dev.weir.report.OperatorReport;

/** A node of Weir's whose grade was settled when it was chosen. */
public interface OwnGrade {
    OperatorReport grade();
}
