package dev.weir.core.shedding;

import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * See {@link SheddingPolicy#FREQUENCY}. The frequency of a key is only the first guess at a row's
 * worth. It says nothing of an id that occurs once on each side, where age and an earlier match do.
 *
 * <p>Now and then it sheds the worst of a full draw, which shows how poor a row must be. In between
 * it takes the first that is as poor. That is often the arrival, which then is never stored.
 */
final class LeastPromising implements Victims {
    /** Key frequencies are told apart by half octaves. */
    private static final int RARITIES = 48;

    /**
     * Keys seen less often than this are told apart by their count. Their share says only how long
     * the join has run, and what was learnt under one share would be lost under the next.
     */
    private static final int FEW = 2;

    private static final int CLASSES = FEW + RARITIES;

    private static final int CHOICES_PER_FULL_DRAW = 16;

    /** Worths closer than this differ by chance. */
    private static final double TOLERANCE = 1.1;

    /** So do those that are this small a part of the usual worth apart. */
    private static final double NEGLIGIBLE = 0.05;

    /** From this many arrivals on, one in {@link #SPARSE} tells which rows are held. */
    private static final long EXPERIENCE = 1 << 15;

    private static final int SPARSE = 7;

    /** From this many rows on, they and their counts outgrow the processor's cache. */
    private static final int LARGE_POOL = 1 << 14;

    private final RowPool pool = new RowPool();
    private final KeyFrequencies frequencies;
    private final MatchRates rates;
    private final long longestPause;
    private final int[] sides = new int[1 + RowPool.CANDIDATES];
    private final long[] keys = new long[sides.length];
    private final int[] counts = new int[sides.length];

    /** The class that all partners of the current arrival share, or -1. */
    private int partnersClass = -1;

    private long partnersKey;

    private HeldRow[] candidates = {};
    private int candidatesLeft;

    /** What the victims of the last full draws were worth for their size. */
    private final double[] poorest = new double[3];

    private double bar;
    private long fullDraws;
    private int choicesUntilFullDraw;

    private int lastSide;
    private long lastKey;
    private long now;
    private long nextUpdate = 64;

    LeastPromising(int budget) {
        frequencies = new KeyFrequencies(budget);
        longestPause = Math.max(1_024, budget / 2);
        rates = new MatchRates(4 * CLASSES, this::guessFor);
    }

    @Override
    public void arrived(int side, long key) {
        int stride = now < EXPERIENCE ? 1 : SPARSE;
        if (pool.size() > 0 && (stride == 1 || pool.drawsOneIn(stride))) {
            // One row stands for all that are held through this arrival.
            HeldRow row = pool.any();
            rates.addTimeHeld(
                    firstKindOf(row) + classOf(row),
                    now - row.addedAt,
                    (double) stride * pool.size());
        }
        // A key is counted one arrival later, or its matches would raise their own rank.
        frequencies.add(lastSide, lastKey);
        lastSide = side;
        lastKey = key;
        partnersClass = -1;
        if (++now >= nextUpdate) {
            rates.update();
            nextUpdate = now + Math.min(now, longestPause);
        }
    }

    @Override
    public void matched(HeldRow row, int times) {
        if (partnersClass < 0 || row.key != partnersKey) {
            partnersClass = classOf(row);
            partnersKey = row.key;
        }
        rates.addResult(firstKindOf(row) + partnersClass, now - 1 - row.addedAt, times);
        row.hasMatched = true;
    }

    @Override
    public boolean learnsRates() {
        return true;
    }

    @Override
    public boolean refuses(HeldRow row) {
        row.addedAt = now;
        boolean isPoor = choicesUntilFullDraw > 0 && worthOf(row) <= bar * row.size;
        choicesUntilFullDraw -= isPoor ? 1 : 0;
        return isPoor;
    }

    @Override
    public double worthOf(HeldRow row) {
        return rates.worthOf(firstKindOf(row) + classOf(row), now - row.addedAt);
    }

    @Override
    public HeldRow any() {
        return pool.any();
    }

    @Override
    public void add(HeldRow row) {
        row.addedAt = now;
        pool.add(row);
    }

    @Override
    public void remove(HeldRow row) {
        pool.remove(row);
    }

    @Override
    public @Nullable HeldRow next(boolean isOverBudget, IntToLongFunction clock) {
        if (!isOverBudget) {
            return null;
        }
        if (choicesUntilFullDraw-- > 0) {
            return firstPoor();
        }
        HeldRow worst = worstOfFullDraw();
        poorest[(int) (fullDraws++ % poorest.length)] = worthOf(worst) / worst.size;
        double median =
                Math.max(
                        Math.min(poorest[0], poorest[1]),
                        Math.min(Math.max(poorest[0], poorest[1]), poorest[2]));
        bar = TOLERANCE * median + NEGLIGIBLE * pool.meanOfDraw();
        // Worths change quickly at first.
        choicesUntilFullDraw = (int) Math.min(CHOICES_PER_FULL_DRAW - 1, fullDraws / 64);
        return worst;
    }

    private HeldRow firstPoor() {
        HeldRow worst = pool.newestOrAny();
        double least = worthOf(worst) / worst.size;
        for (int i = 0; i < RowPool.CANDIDATES && least > bar; i++) {
            HeldRow row = nextCandidate();
            double own = worthOf(row) / row.size;
            if (own < least) {
                least = own;
                worst = row;
            }
        }
        return worst;
    }

    /** A random row. In a large pool they are drawn ahead, which brings them into the cache. */
    private HeldRow nextCandidate() {
        if (pool.size() < LARGE_POOL) {
            return pool.any();
        }
        while (true) {
            if (candidatesLeft == 0) {
                candidates = drawAndCount().clone();
                candidatesLeft = RowPool.CANDIDATES;
            }
            HeldRow row = candidates[candidatesLeft--];
            if (pool.holds(row)) {
                return row;
            }
        }
    }

    private HeldRow[] drawAndCount() {
        // Each step misses the processor's cache for every row. In short loops, the misses overlap.
        HeldRow[] rows = pool.draw();
        for (int i = 0; i < rows.length; i++) {
            sides[i] = 1 - rows[i].side;
            keys[i] = rows[i].key;
        }
        for (int i = 0; i < rows.length; i++) {
            counts[i] = frequencies.countOf(sides[i], keys[i]);
        }
        return rows;
    }

    private HeldRow worstOfFullDraw() {
        HeldRow[] rows = drawAndCount();
        return pool.worst(
                i ->
                        rates.worthOf(
                                        firstKindOf(rows[i])
                                                + classOf(sides[i], keys[i], counts[i]),
                                        now - rows[i].addedAt)
                                / rows[i].size);
    }

    private static int firstKindOf(HeldRow row) {
        return (2 * row.side + (row.hasMatched ? 1 : 0)) * CLASSES;
    }

    private int classOf(HeldRow row) {
        return classOf(1 - row.side, row.key, frequencies.countOf(1 - row.side, row.key));
    }

    private int classOf(int side, long key, int count) {
        if (count < FEW) {
            return count;
        }
        int rarity = MatchRates.halfOctavesIn(1 / frequencies.shareOf(side, key));
        return FEW + Math.max(0, Math.min(rarity, RARITIES - 1));
    }

    private double guessFor(int kind) {
        int own = kind % CLASSES;
        return own < FEW ? frequencies.shareOf(own) : Math.pow(2, -(own - FEW + 0.5) / 2);
    }
}
