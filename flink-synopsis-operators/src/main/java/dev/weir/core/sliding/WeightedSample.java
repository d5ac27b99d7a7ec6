package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/**
 * Counts the pairs that arrivals form with a set of rows. It is exact while the rows fit. Beyond
 * that a row stays with a chance by its weight, and stands for those that went. This is the
 * priority sampling of Duffield, Lund and Thorup.
 *
 * <p>The variance has two parts. The sampled rows show their own. But a row that is not sampled can
 * be the partner of a hot key, so the arrivals that find no trace of their key add what such a row
 * would do.
 */
final class WeightedSample {
    private static final int HEADER_CELLS = 6;
    private static final int OFFERS_PER_REVIEW = 1 << 13;
    private static final int OFFERS_PER_PURGE = 1 << 16;

    /** A relative standard error below this is not worth the work. A recall needs about 3%. */
    private static final double NEEDLESS_PRECISION = 0.005;

    /** So many pairs must have been seen before the error is believed. */
    private static final int LEAST_PAIRS = 4_096;

    // How far the work falls while the estimate is that precise.
    private static final int LARGEST_IDLE_STEP = 8;
    private static final int FEWEST_TESTS = 2;

    private final SampleContext context;
    private final RowSample rows;
    private final long maxBytes;
    private final SplittableRandom random = new SplittableRandom(1);
    private final KeySquares unseen = new KeySquares();
    private final Gaps[] gaps = {new Gaps(), new Gaps()};

    /** The rows that an arrival is being tested with. */
    private final List<SampledRow> live = new ArrayList<>();

    /** One new row in so many is taken. */
    private double step = 1;

    private long offers;
    private boolean isPrecise;
    private double pairs;
    private double variance;

    /** What one more match would have added, at most. It bounds the error if none was seen. */
    private double coarsest;

    /** What is known of the rows of a side that are not in the sample. */
    private static final class Gaps {
        private double step = 1;
        private long lastMatch = Long.MIN_VALUE;
        private double mostPerKey = 1;

        void note(double atStep, long until) {
            step = Math.max(step, atStep);
            lastMatch = Math.max(lastMatch, until);
        }
    }

    WeightedSample(SampleContext context, long maxBytes) {
        this.context = context;
        this.maxBytes = maxBytes;
        rows = new RowSample(context.clocks, maxBytes);
    }

    double pairs() {
        return pairs;
    }

    double variance() {
        return variance + unseen.sum() + coarsest * coarsest;
    }

    /** Adds a row to the one that stands for its key. Returns false if there is none. */
    boolean merges(int side, long key, long lastMatch) {
        List<SampledRow> same = rows.withKey(side, key);
        if (same.isEmpty()) {
            return false;
        }
        SampledRow all = same.get(0);
        all.weight++;
        all.lastMatch = Math.max(all.lastMatch, lastMatch);
        gaps[side].mostPerKey = Math.max(gaps[side].mostPerKey, Math.max(2, all.weight - step + 1));
        return true;
    }

    /** Draws whether a new row is to be {@linkplain #add added}. */
    boolean takes(int side, long lastMatch) {
        if (++offers % OFFERS_PER_REVIEW == 0) {
            review(lastMatch != RowStore.NEVER);
        }
        if (step == 1) {
            return true;
        }
        boolean isTaken = random.nextDouble() * step < 1;
        if (!isTaken) {
            gaps[side].note(step, lastMatch);
        }
        return isTaken;
    }

    /** A sample whose rows never leave is not thinned by choice, as it could not recover. */
    private void review(boolean rowsLeave) {
        isPrecise = pairs > LEAST_PAIRS && Math.sqrt(variance()) < NEEDLESS_PRECISION * pairs;
        if (isPrecise && rowsLeave) {
            step = Math.max(step, Math.min(2 * step, LARGEST_IDLE_STEP));
        }
        if (step > 1 && offers % OFFERS_PER_PURGE == 0) {
            rows.purge();
            step = !isPrecise && rows.bytes() < maxBytes / 4 ? Math.max(1, step / 2) : step;
        }
    }

    void add(SampledRow row) {
        row.raiseWeightTo(step);
        Gaps own = gaps[row.side];
        own.mostPerKey =
                Math.max(own.mostPerKey, 1 + rows.withKey(row.side, row.key).size() * step);
        insert(row);
    }

    private void insert(SampledRow row) {
        rows.add(row);
        if (rows.bytes() > maxBytes) {
            RowSample.Cut cut = cut(Long.MAX_VALUE, maxBytes * 3 / 4, gaps);
            cut.kept().forEach(kept -> kept.raiseWeightTo(cut.threshold()));
            cut.dropped().forEach(SampledRow::remove);
            rows.purge();
            step = Math.max(step, cut.threshold());
        }
    }

    private RowSample.Cut cut(long maxRows, long bytes, Gaps[] noted) {
        RowSample.Cut cut = rows.cut(maxRows, bytes, row -> row.weight / (1 - random.nextDouble()));
        cut.dropped().forEach(row -> noted[row.side].note(cut.threshold(), row.lastMatch));
        return cut;
    }

    /** Counts the pairs of an arrival with the rows of a side. */
    void count(int side, long key, boolean hasHeldPartner, Predicate<SampledRow> isPair) {
        List<SampledRow> partners = rows.withKey(side, key);
        int tests = Math.min(partners.size(), isPrecise ? FEWEST_TESTS : context.ration());
        context.spend(tests);
        double stride = partners.size() / (double) Math.max(1, tests);
        double start = stride > 1 ? random.nextDouble() : 0;
        double seen = 0;
        long now = context.clocks.ofQuery(side);
        live.clear();
        // Each row misses the processor's cache. In a short loop, the misses overlap.
        for (int i = 0; i < tests; i++) {
            SampledRow partner =
                    partners.get(Math.min(partners.size() - 1, (int) ((start + i) * stride)));
            if (partner.isLiveAt(now)) {
                live.add(partner);
            }
        }
        int stale = tests - live.size();
        for (SampledRow partner : live) {
            seen += partner.weight * stride;
            if (partner.row != null) {
                coarsest = Math.max(coarsest, partner.weight * stride - 1);
            }
            if (isPair.test(partner)) {
                addPair(partner, stride);
                if (hasHeldPartner) {
                    gaps[side].mostPerKey = Math.max(gaps[side].mostPerKey, 2);
                }
            }
        }
        if ((tests > FEWEST_TESTS ? 4 : 2) * stale > tests) {
            rows.purge(side, key);
        }
        allowForGaps(side, key, seen, hasHeldPartner, now);
    }

    private void addPair(SampledRow partner, double stride) {
        pairs += partner.weight * stride;
        variance += stride * (2 * partner.covariance + partner.variance);
        variance += partner.weight * partner.weight * stride * (stride - 1);
        partner.covariance += stride * partner.variance;
    }

    private void allowForGaps(int side, long key, double seen, boolean hasHeldPartner, long now) {
        Gaps own = gaps[side];
        if (own.lastMatch < now) {
            own.step = 1;
        }
        // Where keys do not repeat, the partner that was found is the only one.
        boolean isAccountedFor = seen >= own.step || (hasHeldPartner && own.mostPerKey == 1);
        if (own.step > 1 && !isAccountedFor) {
            double missing = Math.min(own.step, own.mostPerKey);
            unseen.add(Arrival.mix(key + side), Math.sqrt(Math.max(1, own.step - 1) * missing));
        }
    }

    Tuple save(long maxRows, long bytes) {
        Gaps[] wider = {new Gaps(), new Gaps()};
        RowSample.Cut cut = cut(maxRows, bytes, wider);
        Tuple header = new Tuple(HEADER_CELLS);
        for (int side = 0; side < 2; side++) {
            wider[side].note(gaps[side].step, gaps[side].lastMatch);
            // Rounded down to what a saved weight can be, or no row would account for its key.
            header.set(3 * side, wider[side].step > 1 ? Math.max(2, (long) wider[side].step) : 1);
            header.set(3 * side + 1, wider[side].lastMatch);
            header.set(3 * side + 2, (long) Math.ceil(gaps[side].mostPerKey));
        }
        List<SampledRow> kept = cut.kept().stream().map(SampledRow::copy).toList();
        kept.forEach(row -> row.raiseWeightTo(cut.threshold()));
        return RowSample.write(header, kept);
    }

    void restore(Tuple saved, IntPredicate isOwn) {
        for (int side = 0; side < 2; side++) {
            Gaps own = gaps[side];
            own.note((double) saved.getLong(3 * side), saved.getLong(3 * side + 1));
            own.mostPerKey = Math.max(own.mostPerKey, (double) saved.getLong(3 * side + 2));
        }
        RowSample.read(saved, HEADER_CELLS, isOwn, this::insert);
    }
}
