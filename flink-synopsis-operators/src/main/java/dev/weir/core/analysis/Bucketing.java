package dev.weir.core.analysis;

import dev.weir.core.value.Value;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.Stream;

/** How much of a column's value a synopsis key keeps. */
public sealed interface Bucketing {

    /** All of it. */
    record Exact() implements Bucketing {}

    /** The value, clamped into a range outside which all values join alike. */
    record Window(BigInteger low, BigInteger high) implements Bucketing {}

    /** The value's place among the few sorted values that it is compared with. */
    record Cuts(List<Value> cuts) implements Bucketing {}

    /** Its spelling in the state format. */
    default String format() {
        if (this instanceof Window window) {
            return window.low() + ".." + window.high();
        }
        return this instanceof Cuts listed ? listed.cuts().toString() : "exact";
    }

    /** A bucketing that tells apart whatever either of the two does. */
    static Bucketing refine(Bucketing a, Bucketing b) {
        if (a instanceof Exact || b instanceof Exact) {
            return new Exact();
        }
        if (a instanceof Cuts first && b instanceof Cuts second) {
            Stream<Value> all = Stream.concat(first.cuts().stream(), second.cuts().stream());
            return new Cuts(all.distinct().sorted().toList());
        }
        Window first = windowAround(a);
        Window second = windowAround(b);
        return new Window(first.low().min(second.low()), first.high().max(second.high()));
    }

    private static Window windowAround(Bucketing bucketing) {
        if (bucketing instanceof Cuts listed) {
            List<Value> cuts = listed.cuts();
            return new Window(
                    cuts.get(0).number().subtract(BigInteger.ONE),
                    cuts.get(cuts.size() - 1).number().add(BigInteger.ONE));
        }
        return (Window) bucketing;
    }
}
