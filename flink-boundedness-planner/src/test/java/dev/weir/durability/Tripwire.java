package dev.weir.durability;

import org.apache.flink.table.functions.ScalarFunction;

/** Adds two numbers. Over columns of two streams it runs in the join's task, and can fail it. */
public final class Tripwire extends ScalarFunction {
    public Integer eval(Integer left, Integer right) {
        if (StackWalker.getInstance()
                .walk(
                        calls ->
                                calls.anyMatch(
                                        call -> call.getClassName().endsWith(".TimedBuffer")))) {
            Feed.current().reach(Faults.Point.JOIN_FLUSH);
        }
        return left + right;
    }
}
