package dev.weir.api;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.functions.ProcessFunction;

/** Adds steps to a job. */
final class Steps {
    private Steps() {}

    /** At the input's parallelism, so that records keep their order and cross no network. */
    static <I, O> SingleOutputStreamOperator<O> chain(
            DataStream<I> input, String id, ProcessFunction<I, O> step, TypeInformation<O> type) {
        return asParallelAs(input, input.process(step, type).name(id).uid(id));
    }

    static <O> SingleOutputStreamOperator<O> asParallelAs(
            DataStream<?> input, SingleOutputStreamOperator<O> output) {
        output.getTransformation()
                .setParallelism(
                        input.getParallelism(),
                        input.getTransformation().isParallelismConfigured());
        return output;
    }
}
