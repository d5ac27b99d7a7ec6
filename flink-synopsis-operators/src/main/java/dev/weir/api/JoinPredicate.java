package dev.weir.api;

import org.apache.flink.api.common.functions.Function;

/** A deterministic condition on a pair of records. It may also be a rich function. */
@FunctionalInterface
public interface JoinPredicate<L, R> extends Function {
    boolean test(L left, R right) throws Exception;
}
