package dev.weir.core.sliding;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/**
 * Estimates which share of its true results an approximate join returns, in constant memory.
 *
 * <p>It keeps a random sample of rows for as long as the query could still match them, whether or
 * not the join does. Each result belongs to its earlier row. So the arrivals that match a sampled
 * row, weighted by the sampling rate, estimate all results, and those that find it held estimate
 * the returned ones. Sampling rows and not keys keeps the error small under skew.
 */
public final class RecallEstimate {
    private static final int MAX_ROWS = 8_192;
    private static final int MAX_TESTS_PER_ARRIVAL = 8;

    private final Clocks clocks;
    private final Map<Long, Sampled> bySequence = new HashMap<>();
    private final Map<Long, List<Sampled>> byKeyAndSide = new HashMap<>();
    private final SplittableRandom random = new SplittableRandom(1);
    private double rate = 1;
    private double returned;
    private double all;

    private static final class Sampled {
        private final StoredRow row;
        private final long key;
        private final long lastMatch;
        private boolean isHeld;

        Sampled(StoredRow row, long key, long lastMatch, boolean isHeld) {
            this.row = row;
            this.key = key;
            this.lastMatch = lastMatch;
            this.isHeld = isHeld;
        }
    }

    RecallEstimate(Clocks clocks) {
        this.clocks = clocks;
    }

    /** The estimated number of results that the join has returned. */
    public double returned() {
        return returned;
    }

    /** The estimated number of results that the query has. */
    public double all() {
        return all;
    }

    void count(int side, long key, Predicate<StoredRow> matches, Predicate<StoredRow> isInWindow) {
        List<Sampled> partners = byKeyAndSide.getOrDefault(key + 1 - side, List.of());
        int tests = Math.min(partners.size(), MAX_TESTS_PER_ARRIVAL);
        for (int i = 0; i < tests; i++) {
            Sampled partner =
                    partners.get(tests < partners.size() ? random.nextInt(partners.size()) : i);
            if (matches.test(partner.row)) {
                double weight = partners.size() / (tests * rate);
                all += weight;
                returned += partner.isHeld && isInWindow.test(partner.row) ? weight : 0;
            }
        }
    }

    boolean samples(long sequence) {
        return (Arrival.mix(sequence) >>> 11) * 0x1p-53 < rate;
    }

    void add(StoredRow row, long key, long lastMatch, boolean isHeld) {
        Sampled sampled = new Sampled(row, key + row.side(), lastMatch, isHeld);
        bySequence.put(row.sequence(), sampled);
        byKeyAndSide.computeIfAbsent(sampled.key, k -> new ArrayList<>(1)).add(sampled);
        if (bySequence.size() > MAX_ROWS) {
            dropRows();
            while (bySequence.size() > MAX_ROWS * 7 / 8) {
                rate *= 0.85;
                dropRows();
            }
        }
    }

    void released(long sequence) {
        Sampled sampled = bySequence.get(sequence);
        if (sampled != null) {
            sampled.isHeld = false;
        }
    }

    private void dropRows() {
        Predicate<Sampled> goes =
                s ->
                        !samples(s.row.sequence())
                                || s.lastMatch < clocks.earliestOnTime(1 - s.row.side());
        bySequence.values().removeIf(goes);
        byKeyAndSide.values().removeIf(rows -> rows.removeIf(goes) && rows.isEmpty());
    }
}
