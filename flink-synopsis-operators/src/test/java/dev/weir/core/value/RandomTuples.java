package dev.weir.core.value;

import java.math.BigInteger;
import java.util.Random;

/** Tuples whose cells are of every kind, lie at the edges of their encodings, and often repeat. */
public final class RandomTuples {
    private static final long[] EDGES = {0, 16, 1L << 61, -(1L << 61), Long.MAX_VALUE};

    private RandomTuples() {}

    public static Tuple of(Random random, int size) {
        Tuple tuple = new Tuple(size);
        for (int cell = 0; cell < size; cell++) {
            BigInteger edge = BigInteger.valueOf(EDGES[random.nextInt(EDGES.length)]);
            BigInteger near = edge.add(BigInteger.valueOf(random.nextInt(5) - 2));
            tuple.set(
                    cell,
                    switch (random.nextInt(8)) {
                        case 0 -> Value.NULL;
                        case 1 -> Value.of("é".repeat(random.nextInt(10)));
                        case 2 -> Value.of("x".repeat(900 * random.nextInt(4)));
                        case 3 -> Value.of(near.negate());
                        default -> Value.of(near);
                    });
        }
        return tuple;
    }
}
