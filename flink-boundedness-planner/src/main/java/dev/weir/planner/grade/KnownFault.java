package dev.weir.planner.grade;

import dev.weir.report.Guarantee;
import dev.weir.report.OperatorReport;
import java.util.stream.Stream;

/**
 * A way in which Flink's own plan for a statement is wrong.
 *
 * @param isAvoided whether the plan that runs is free of it
 * @param fix SQL that avoids it
 */
public record KnownFault(String description, boolean isAvoided, String fix, Site site) {

    public static final String REWRITE_MODE = "SET 'weir.mode' = 'rewrite';";

    /** The kind of operator whose grade shows the fault. */
    public enum Site {
        JOIN,
        WINDOW;

        boolean includes(String operator) {
            return this == JOIN
                    ? operator.endsWith("Join")
                    : operator.endsWith("OverAggregate") || operator.equals("SlidingAggregate");
        }
    }

    /** A fault in a join. */
    public KnownFault(String description, boolean isAvoided, String fix) {
        this(description, isAvoided, fix, Site.JOIN);
    }

    String note() {
        return "Flink's own plan is known to be wrong: "
                + description
                + (isAvoided ? ". Weir has planned the query anew." : ".");
    }

    OperatorReport notedOn(OperatorReport grade) {
        return new OperatorReport(
                grade.operator(),
                grade.verdict(),
                grade.state(),
                grade.maxEntries(),
                isAvoided ? grade.guarantee() : Guarantee.LOSSY,
                note() + " " + grade.reason(),
                isAvoided
                        ? grade.fixes()
                        : Stream.concat(Stream.of(fix), grade.fixes().stream()).toList());
    }
}
