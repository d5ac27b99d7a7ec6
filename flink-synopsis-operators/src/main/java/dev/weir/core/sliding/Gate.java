package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import java.time.Instant;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Stops the arrivals that are late or contradict a declaration, or fails on them. */
final class Gate {
    private final SlidingSpec spec;
    private final Clocks clocks;
    private final RowStore[] stores;
    private final Counts counts;
    private final boolean checksPairs;

    Gate(SlidingSpec spec, Clocks clocks, RowStore[] stores, Counts counts) {
        this.spec = spec;
        this.clocks = clocks;
        this.stores = stores;
        this.counts = counts;
        checksPairs = spec.declared().stream().anyMatch(limit -> !limit.isWithinOneRow());
    }

    boolean admits(Arrival arrival) {
        Shift late = clocks.lateTimeOf(arrival);
        if (late != null) {
            counts.late++;
            if (spec.lateness().rows() == LateRows.FAIL) {
                throw new IllegalStateException(
                        "A row is late: "
                                + describe(arrival.side(), late.cell(), arrival.cells())
                                + ", but the watermark is at "
                                + Instant.ofEpochMilli(clocks.watermark(arrival.side()))
                                + ". Delay the watermark, raise 'weir.allowed-lateness', or set"
                                + " 'weir.late-rows' to 'drop'. In the DataStream API, those are"
                                + " allowedLateness and lateRecords.");
            }
            if (spec.lateness().rows() == LateRows.DROP) {
                return false;
            }
        }
        String violation = violationBy(arrival);
        if (violation == null) {
            return true;
        }
        counts.violations++;
        if (spec.dropsViolations()) {
            return false;
        }
        throw new IllegalStateException(
                violation
                        + ". Correct the declaration, or set 'weir.on-violation' to 'drop' to drop"
                        + " and count such rows.");
    }

    private @Nullable String violationBy(Arrival arrival) {
        int side = arrival.side();
        SideSpec own = spec.side(side);
        String[] found = {brokenLimit(arrival, null)};
        if (found[0] == null && arrival.canMatch() && own.promises().unique()) {
            stores[side].withKey(
                    arrival.key(),
                    twin -> {
                        found[0] =
                                "Two rows of "
                                        + own.name()
                                        + " have one key, which is declared unique: "
                                        + describeKey(arrival);
                        return false;
                    });
        }
        if (found[0] == null && arrival.canMatch() && checksPairs) {
            stores[1 - side].withKey(
                    arrival.key(),
                    partner -> {
                        found[0] = brokenLimit(arrival, partner.content());
                        return found[0] == null;
                    });
        }
        if (found[0] == null && !clocks.keepsOrder(arrival)) {
            int cell = own.promises().orderedCell();
            return own.cellNames().get(cell)
                    + " has the value "
                    + arrival.cells().get(cell)
                    + ", but its declared ordered-within allows nothing below "
                    + clocks.floor(side);
        }
        return found[0];
    }

    private @Nullable String brokenLimit(Arrival arrival, @Nullable Tuple partner) {
        int side = arrival.side();
        Tuple other = partner == null ? arrival.cells() : partner;
        for (Limit limit : spec.declared()) {
            boolean applies =
                    partner == null
                            ? limit.isWithinOneRow() && limit.fromSide() == side
                            : !limit.isWithinOneRow();
            if (applies && !limit.holds(side, arrival.cells(), other)) {
                return describe(
                                limit.fromSide(),
                                limit.fromCell(),
                                limit.fromSide() == side ? arrival.cells() : other)
                        + " and "
                        + describe(
                                limit.toSide(),
                                limit.toCell(),
                                limit.toSide() == side ? arrival.cells() : other)
                        + ", which contradicts '"
                        + limit.source()
                        + "'";
            }
        }
        return null;
    }

    private String describe(int side, int cell, Tuple cells) {
        return spec.side(side).cellNames().get(cell)
                + " is "
                + Instant.ofEpochMilli(cells.getLong(cell));
    }

    private String describeKey(Arrival arrival) {
        SideSpec own = spec.side(arrival.side());
        StringJoiner values = new StringJoiner(", ");
        for (int cell : own.promises().uniqueCells()) {
            values.add(own.cellNames().get(cell) + " = " + arrival.cells().get(cell));
        }
        return values.toString();
    }
}
