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

    /** The same in bytes, of the columns that the query reads. */
    public static final long JOIN_BYTES = 1L << 30;

    /** The pairs that a join's equalities and its best range leave to be tested. */
    public static final long JOIN_PAIRS = 100_000_000;

    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory() / 4;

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

    /** A short string or an exact sum of doubles takes far more on the heap than in JSON. */
    static void checkHeap(long bytes) {
        if (bytes > HEAP_BYTES) {
            throw new Refusal(
                    "The answer is over the limit of a quarter of the heap, %,d bytes. Ask for"
                            + " fewer rows or columns.",
                    HEAP_BYTES);
        }
    }

    static void checkJoinInput(long rows, long bytes) {
        if (rows > JOIN_ROWS || bytes > JOIN_BYTES) {
            throw new Refusal(
                    "The join is over the limit of %,d input rows or %,d bytes. Shorten its window,"
                            + " or filter its tables.",
                    JOIN_ROWS, JOIN_BYTES);
        }
    }

    static void checkJoinPairs(long pairs) {
        if (pairs > JOIN_PAIRS) {
            throw new Refusal(
                    "The join is over the limit of %,d pairs to test. Shorten its window, or add a"
                            + " condition.",
                    JOIN_PAIRS);
        }
    }
}
