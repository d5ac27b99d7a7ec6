package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/**
 * The loss of a semi join. Whether a row has any partner cannot be told from some of them, so this
 * runs the exact join on whole keys: all while they fit, and then a falling share, chosen by hash.
 * A left row counts as lost from when the exact join returns it until the real one does.
 */
final class LostWitnesses implements LossEstimate {
    private final SampleContext context;
    private final RowSample rows;
    private final long maxBytes;

    /** The left rows that have not been returned, of which any number could be lost. */
    private final KeySquares unreturned = new KeySquares();

    /** One key in so many is followed. */
    private double step = 1;

    private double lost;
    private double untested;
    private double restoredSpread;
    private boolean hasRestoredSample;
    private boolean canHaveLost;

    LostWitnesses(SampleContext context, long maxBytes) {
        this.context = context;
        this.maxBytes = maxBytes;
        rows = new RowSample(context.clocks, maxBytes);
        canHaveLost = !context.spec.windows().isEmpty();
    }

    @Override
    public void joined(Arrival arrival, boolean hasMatched) {
        int side = arrival.side();
        if (side == 0 && hasMatched) {
            return;
        }
        long key = context.keyOf(arrival);
        if (side == 0) {
            unreturned.add(key, 1);
        }
        if (!follows(key)) {
            return;
        }
        if (side == 1) {
            settleWaiting(key);
        }
        if (side == 1 || waits(key)) {
            add(side, key, arrival.cells(), arrival.payload());
        }
    }

    /** Looks for a partner of a left row among the newest right rows. */
    private boolean waits(long key) {
        List<SampledRow> partners = rows.withKey(1, key);
        int tests = Math.min(partners.size(), context.ration());
        for (int i = 1; i <= tests; i++) {
            SampledRow partner = partners.get(partners.size() - i);
            if (rows.isLive(partner) && context.matches(partner)) {
                context.spend(i);
                lost += step;
                return false;
            }
        }
        context.spend(tests);
        if (tests > 0 && !rows.isLive(partners.get(partners.size() / 4))) {
            rows.purge(1, key);
        }
        boolean isOpen = rows.withKey(1, key).size() > tests;
        untested += isOpen ? step : 0;
        lost += isOpen ? step / 2 : 0;
        return !isOpen;
    }

    private void settleWaiting(long key) {
        List<SampledRow> waiting = rows.withKey(0, key);
        int tests = Math.min(waiting.size(), context.ration());
        context.spend(tests);
        for (int i = 0; i < waiting.size(); i++) {
            SampledRow row = waiting.get(i);
            boolean isTested = i >= waiting.size() - tests;
            if (rows.isLive(row) && (!isTested || context.matches(row))) {
                untested += isTested ? 0 : row.weight * step;
                lost += row.weight * step / (isTested ? 1 : 2);
                row.remove();
            }
        }
        rows.purge(0, key);
    }

    @Override
    public void returnedHeld(Arrival arrival) {
        long key = context.keyOf(arrival);
        unreturned.add(key, -1);
        lost -= follows(key) ? step : 0;
    }

    @Override
    public void lost(StoredRow row) {
        canHaveLost = true;
    }

    @Override
    public void lostOnArrival(Arrival arrival, long deadline) {
        canHaveLost = true;
    }

    @Override
    public boolean needsRestoredRows() {
        return !hasRestoredSample;
    }

    @Override
    public void restoredRow(StoredRow row) {
        long key = context.keyOf(row);
        if (row.side() == 0) {
            unreturned.add(key, 1);
        }
        if (follows(key)) {
            add(row.side(), key, row.content(), row::payload);
        }
    }

    private void add(int side, long key, Tuple cells, Supplier<byte[]> payload) {
        List<SampledRow> same = rows.withKey(side, key);
        if (context.keysDecide() && !same.isEmpty()) {
            SampledRow all = same.get(0);
            all.weight++;
            all.lastMatch = Math.max(all.lastMatch, context.lastMatchOf(side, cells));
        } else {
            insert(context.sample(side, key, cells, payload));
        }
    }

    private void insert(SampledRow row) {
        if (!follows(row.key)) {
            return;
        }
        rows.add(row);
        if (rows.bytes() > maxBytes) {
            RowSample.Cut cut = cut(Long.MAX_VALUE, maxBytes * 3 / 4);
            cut.dropped().forEach(SampledRow::remove);
            rows.purge();
            step = Math.max(step, cut.threshold());
        }
    }

    private RowSample.Cut cut(long maxRows, long bytes) {
        return rows.cut(maxRows, bytes, row -> priorityOf(row.key));
    }

    private boolean follows(long key) {
        return priorityOf(key) > step;
    }

    /** Above x with a chance of 1/x. It is independent of the hash by which a policy sheds. */
    private static double priorityOf(long key) {
        return 1 / (((Arrival.mix(key + 1) >>> 12) + 0.5) * 0x1p-52);
    }

    @Override
    public Recall loss() {
        if (!canHaveLost) {
            return Recall.NOTHING;
        }
        double variance = step == 1 ? 0 : Math.max(1, step - 1) * spread() * spread();
        return new Recall(0, lost, variance, untested / 2);
    }

    @Override
    public double spread() {
        return Math.sqrt(restoredSpread * restoredSpread + unreturned.sum());
    }

    @Override
    public Tuple save(long maxRows, long bytes) {
        RowSample.Cut cut = cut(maxRows, bytes);
        long savedStep = Double.doubleToLongBits(Math.max(step, cut.threshold()));
        return RowSample.write(Tuple.of(savedStep, canHaveLost ? 1 : 0), cut.kept());
    }

    @Override
    public void restore(List<Tuple> samples, IntPredicate isOwn, double spread) {
        for (Tuple saved : samples) {
            step = Math.max(step, Double.longBitsToDouble(saved.getLong(0)));
            canHaveLost |= saved.getLong(1) == 1;
        }
        samples.forEach(saved -> RowSample.read(saved, 2, isOwn, this::insert));
        hasRestoredSample = !samples.isEmpty();
        restoredSpread = spread;
    }
}
