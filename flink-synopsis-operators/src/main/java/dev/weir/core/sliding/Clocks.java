package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** How far each input of a sliding join has come. */
public final class Clocks {

    private final SlidingSpec spec;
    private final LongSupplier processingTime;
    private final long[] watermarks = {Long.MIN_VALUE, Long.MIN_VALUE};

    /** For an ordered column, the least value that a row which is not late can have. */
    private final long[] floors = {Long.MIN_VALUE, Long.MIN_VALUE};

    private final List<OrderedFloor> orders;

    public Clocks(SlidingSpec spec, LongSupplier processingTime) {
        this.spec = spec;
        this.processingTime = processingTime;
        orders =
                spec.sides().stream()
                        .map(side -> new OrderedFloor(side.promises().orderedSlack()))
                        .toList();
    }

    public long watermark(int side) {
        return watermarks[side];
    }

    public long floor(int side) {
        return floors[side];
    }

    public void raiseFloor(int side, long floor) {
        floors[side] = Math.max(floors[side], floor);
    }

    public void raiseWatermark(int side, long watermark) {
        watermarks[side] = Math.max(watermarks[side], watermark);
        raiseFloor(side, orders.get(side).advance(earliestOnTime(side)));
    }

    /** The time that frees the rows of a side whose deadline is below it. */
    public long of(int side) {
        return switch (spec.side(side).retention().clock()) {
            case NONE -> Long.MIN_VALUE;
            case EVENT_TIME -> earliestOnTime(1 - side);
            case ORDERED_VALUE ->
                    watermarks[1 - side] == Long.MAX_VALUE ? Long.MAX_VALUE : floors[1 - side];
            case PROCESSING_TIME -> processingTime.getAsLong();
        };
    }

    /** A row right at the watermark is on time, as rows with equal times often straddle it. */
    long earliestOnTime(int side) {
        long watermark = watermarks[side];
        return watermark == Long.MIN_VALUE || watermark == Long.MAX_VALUE
                ? watermark
                : Shift.add(watermark, -spec.lateness().allowed());
    }

    /** The event time by which a row is late, or null if it is on time. */
    @Nullable Shift lateTimeOf(Arrival arrival) {
        for (Shift time : spec.side(arrival.side()).eventTimes()) {
            Tuple cells = arrival.cells();
            if (!cells.isNull(time.cell())
                    && Shift.add(cells.getLong(time.cell()), time.amount())
                            < earliestOnTime(arrival.side())) {
                return time;
            }
        }
        return null;
    }

    /** Notes the value of an ordered column. Returns false if it is below the floor. */
    boolean keepsOrder(Arrival arrival) {
        SideSpec own = spec.side(arrival.side());
        int cell = own.promises().orderedCell();
        if (cell < 0 || arrival.cells().isNull(cell)) {
            return true;
        }
        long value = arrival.cells().getLong(cell);
        long time = Shift.least(own.eventTimes(), arrival.cells(), Long.MAX_VALUE);
        orders.get(arrival.side()).note(time, value);

        return value >= floors[arrival.side()];
    }
}
