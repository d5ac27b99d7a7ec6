package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import java.util.function.Supplier;

/** Takes rows of a join into a sample, and tests them within a ration of work for each arrival. */
final class SampleContext {
    /** A short job is tested in full on this credit. */
    private static final long MOST_CREDIT = 1 << 23;

    private static final int TESTS_PER_ARRIVAL = 8;
    private static final int ARRIVALS_SHARING_CREDIT = 1_024;

    final SlidingSpec spec;
    final Clocks clocks;
    private final SlidingJoin.Listener listener;
    private long credit = MOST_CREDIT;

    SampleContext(SlidingSpec spec, Clocks clocks, SlidingJoin.Listener listener) {
        this.spec = spec;
        this.clocks = clocks;
        this.listener = listener;
    }

    /** Whether a row's key is all that the query asks of it. */
    boolean keysDecide() {
        return listener.matchesEveryPartner();
    }

    long keyOf(Arrival arrival) {
        return Arrival.hashOf(arrival.key());
    }

    long keyOf(StoredRow row) {
        return Arrival.hashOf(listener.keyOf(row));
    }

    long lastMatchOf(int side, Tuple cells) {
        return spec.side(side).retention().lastMatchOf(cells);
    }

    /** A row of the current key, with its payload only if the query's condition needs that. */
    SampledRow sample(int side, long key, Tuple cells, Supplier<byte[]> payload) {
        return new SampledRow(
                side,
                key,
                listener.keyGroup(),
                lastMatchOf(side, cells),
                keysDecide() ? null : SampledRow.detached(side, Tuple.EMPTY, payload.get()));
    }

    /** The same with its cells, by which a window is tested. */
    SampledRow sampleWithCells(long key, StoredRow row) {
        Tuple cells = row.cells();
        return new SampledRow(
                row.side(),
                key,
                0,
                lastMatchOf(row.side(), cells),
                SampledRow.detached(row.side(), cells, keysDecide() ? new byte[0] : row.payload()));
    }

    /** How many rows the current arrival may be tested with. */
    int ration() {
        credit = Math.min(MOST_CREDIT, credit + TESTS_PER_ARRIVAL);
        return (int) Math.max(TESTS_PER_ARRIVAL, credit / ARRIVALS_SHARING_CREDIT);
    }

    void spend(int tests) {
        credit = Math.max(0, credit - tests);
    }

    /** Whether the query pairs a sampled row with the current arrival, which has its key. */
    boolean matches(SampledRow partner) {
        return keysDecide() || partner.row == null || listener.matches(partner.row);
    }
}
