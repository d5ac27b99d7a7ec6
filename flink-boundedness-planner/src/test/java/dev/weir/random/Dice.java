package dev.weir.random;

import java.util.List;
import java.util.SplittableRandom;

/** Seeded choices. Neighbouring seeds give unrelated ones. */
final class Dice {
    private final SplittableRandom random;

    Dice(String purpose, long seed) {
        random = new SplittableRandom(seed * 1_000_003 + purpose.hashCode());
    }

    /** Both ends are included. */
    int between(int least, int greatest) {
        return random.nextInt(least, greatest + 1);
    }

    boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
