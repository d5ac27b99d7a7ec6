package dev.weir.core.synopsis;

import dev.weir.core.value.Tuple;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** The step that every input row of a synopsis join passes. */
@State(Scope.Thread)
public class ReducerBenchmark {
    /** Keys that fill a small range, the same in a wide one, and too many to merge. */
    @Param({"dense", "sparse", "many"})
    public String keys;

    private final SplittableRandom random = new SplittableRandom(1);
    private final Tuple row = new Tuple(1);
    private Reducer reducer;
    private int count;

    @Setup
    public void open() {
        reducer = ReducerTest.counting(keys.equals("dense") ? 999 : 999_999);
        count = keys.equals("many") ? 1_000_000 : 1_000;
    }

    @Benchmark
    public void add(Blackhole receiver) {
        row.set(0, random.nextInt(count));
        reducer.add(row);
        if (reducer.isDue()) {
            reducer.drain(receiver::consume);
        }
    }
}
