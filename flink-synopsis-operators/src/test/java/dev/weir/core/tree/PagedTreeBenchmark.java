package dev.weir.core.tree;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** What the joins do to the tree of one key. */
@State(Scope.Thread)
public class PagedTreeBenchmark {
    private static final int PARTNERS = 100;

    @Param({"100", "100000"})
    public int records;

    private final SplittableRandom random = new SplittableRandom(1);
    private final PagedTree tree = new PagedTree(new MemoryPages());
    private final Tuple row = new Tuple(1);
    private long next;

    @Setup
    public void fill() {
        row.set(0, Value.ofBytes(new byte[32]));
        while (next < records) {
            tree.put(Tuple.of(0, next++), row);
        }
    }

    @Benchmark
    public Tuple get() {
        return tree.get(Tuple.of(0, random.nextInt(records)));
    }

    /** A row enters a window, and the oldest leaves. */
    @Benchmark
    public void slide() {
        tree.remove(Tuple.of(0, next - records));
        tree.put(Tuple.of(0, next++), row);
    }

    @Benchmark
    public void findHundredPartners(Blackhole receiver) {
        long first = random.nextInt(records - PARTNERS + 1);
        tree.find(
                Tuple.of(0, first),
                Tuple.of(0, first + PARTNERS - 1),
                (leaf, position) -> {
                    receiver.consume(leaf.tailStart(position));
                    return true;
                });
    }
}
