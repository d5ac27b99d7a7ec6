package dev.weir.core.frame;

import java.io.Serializable;
import java.util.List;

/**
 * All that decides what a sliding aggregate does. It sees a row as its time, an argument for each
 * call, and an opaque payload.
 */
public record FrameSpec(Frame frame, boolean usesEventTime, List<Call> calls)
        implements Serializable {
    /** What is computed. */
    public enum Function {
        COUNT,
        SUM,
        SUM_OR_ZERO,
        AVG,
        MIN,
        MAX
    }

    /** How arguments add up. */
    public enum Numbers {
        /** Whole numbers that wrap around, and whose mean is cut towards zero. */
        INTEGER,
        /** Whole numbers of some unit and of any size, whose mean is rounded. */
        DECIMAL,
        /** Doubles in the code of {@link OrderedDouble}. */
        FLOATING
    }

    /**
     * One aggregate.
     *
     * @param extraScale how many more decimals the result has than the argument
     */
    public record Call(Function function, Numbers numbers, int extraScale)
            implements Serializable {}

    /** Whether a watermark can pass a row that has yet to get its result. */
    public boolean delaysRows() {
        return frame.looksAhead() || !(usesEventTime || frame.countsRows());
    }
}
