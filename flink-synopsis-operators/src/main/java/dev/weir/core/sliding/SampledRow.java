package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import org.jspecify.annotations.Nullable;

/** A row of a {@link RowSample}, or all rows of a key if nothing else of them matters. */
final class SampledRow {
    static final int SAVED_CELLS = 6;

    /** With its place in the sample's map. */
    private static final int OWN_BYTES = 176;

    private static final int BYTES_AROUND_ROW = 96;

    /** Weights are saved in these fractions of a row. */
    private static final double UNIT = 1.0 / 32;

    final int side;
    final long key;
    final int keyGroup;
    final int bytes;

    /** Null if any row with the key matches it. */
    @Nullable StoredRow row;

    /** The time after which the query lets it match no more. See {@link Clocks#ofQuery}. */
    long lastMatch;

    /** How many rows it stands for, and the variance of that. */
    double weight = 1;

    double variance;

    /** The covariance of its weight with what it has added to the estimate so far. */
    double covariance;

    boolean isRemoved;

    /** Whether its sample has let go of it as well. */
    boolean isEvicted;

    SampledRow(int side, long key, int keyGroup, long lastMatch, @Nullable StoredRow row) {
        this.side = side;
        this.key = key;
        this.keyGroup = keyGroup;
        this.lastMatch = lastMatch;
        this.row = row;
        bytes = OWN_BYTES + (row == null ? 0 : BYTES_AROUND_ROW + row.content().weight());
    }

    /** A row that is in no tree, and keeps no page alive. */
    static StoredRow detached(int side, Tuple cells, byte[] payload) {
        return new StoredRow(
                Tuple.of(side, 0),
                StoredRow.contentOf(cells, RowStore.NEVER, StoredRow.Mark.UNMATCHED, payload));
    }

    /** Makes up for the rows that were dropped where it survived, with a chance by its weight. */
    void raiseWeightTo(double least) {
        if (weight < least) {
            double chance = weight / least;
            variance = variance / chance + least * least * (1 - chance);
            covariance /= chance;
            weight = least;
        }
    }

    /** Takes the time that {@link #lastMatch} is compared with. */
    boolean isLiveAt(long time) {
        return !isRemoved && lastMatch >= time;
    }

    void remove() {
        isRemoved = true;
        row = null;
    }

    SampledRow copy() {
        SampledRow copy = new SampledRow(side, key, keyGroup, lastMatch, row);
        copy.weight = weight;
        copy.variance = variance;
        return copy;
    }

    void writeTo(Tuple saved, int at) {
        saved.set(at, 2L * keyGroup + side);
        saved.set(at + 1, key);
        saved.set(at + 2, lastMatch == RowStore.NEVER ? Value.NULL : Value.of(lastMatch));
        saved.set(at + 3, Math.round(weight / UNIT));
        saved.set(at + 4, Math.round(variance));
        saved.set(at + 5, row == null ? Value.NULL : Value.ofBytes(row.payload()));
    }

    static SampledRow readFrom(Tuple saved, int at) {
        int side = (int) saved.getLong(at) % 2;
        SampledRow read =
                new SampledRow(
                        side,
                        saved.getLong(at + 1),
                        (int) saved.getLong(at) / 2,
                        saved.isNull(at + 2) ? RowStore.NEVER : saved.getLong(at + 2),
                        saved.isNull(at + 5)
                                ? null
                                : detached(side, Tuple.EMPTY, saved.get(at + 5).bytes()));
        read.weight = saved.getLong(at + 3) * UNIT;
        read.variance = (double) saved.getLong(at + 4);
        return read;
    }
}
