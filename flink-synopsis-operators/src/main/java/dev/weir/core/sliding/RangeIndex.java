package dev.weir.core.sliding;

import java.io.Serializable;
import java.util.List;

/**
 * The cell by which the rows of one side are ordered, and the range of it that an arrival can
 * match.
 *
 * @param cell negative if there is none
 * @param lows over the cells of the arrival
 * @param highs the same
 */
public record RangeIndex(int cell, List<Shift> lows, List<Shift> highs) implements Serializable {
    public static final RangeIndex NONE = new RangeIndex(-1, List.of(), List.of());
}
