package dev.weir.core.standing;

import java.io.Serializable;

/**
 * What one job, and one invocation, may take.
 *
 * @param answerBytes as JSON
 * @param matchBytes the heap that the kept matches of one subtask take, as estimated
 */
public record Limits(int queries, int answerRows, long answerBytes, long matchBytes)
        implements Serializable {
    /** The rows of both sides that pass their own filters within the window of a join. */
    public static final int JOIN_ROWS = 1_000_000;

    /** The pairs that a join's equalities and its best range leave to be tested. */
    public static final long JOIN_PAIRS = 100_000_000;

    public Refusal tooManyBytes() {
        return new Refusal(
                "The answer is over the limit of %,d bytes (weir.standing.max-answer-size).",
                answerBytes);
    }

    Refusal tooManyRows() {
        return new Refusal(
                "The answer is over the limit of %,d rows (weir.standing.max-answer-rows).",
                answerRows);
    }

    static void checkJoinRows(long rows) {
        if (rows > JOIN_ROWS) {
            throw new Refusal(
                    "The join is over the limit of %,d input rows. Shorten its window, or filter"
                            + " its tables.",
                    JOIN_ROWS);
        }
    }
}
