package dev.weir.core.relation;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;

/** Takes the changes of one key in any order, and answers instant by instant. */
public interface Stage {
    /** Takes a stage's answer at an instant: each row at most once. */
    interface Answer {
        void accept(Value row, long weight) throws Exception;
    }

    /** Takes a {@link Change}. The caller will close its instant. */
    void arrive(Tuple change, long instant);

    /** Is called in order of time, once for each instant, after the last change at it. */
    void close(long instant, Answer answer) throws Exception;
}
