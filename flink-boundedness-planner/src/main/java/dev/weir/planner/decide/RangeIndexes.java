package dev.weir.planner.decide;

import dev.weir.core.sliding.RangeIndex;
import dev.weir.core.sliding.Shift;
import dev.weir.planner.extract.Differences.Difference;
import dev.weir.planner.extract.TwoWayJoin;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.rex.RexNode;

/** Chooses the term by which a side's rows are ordered. */
final class RangeIndexes {
    private RangeIndexes() {}

    /** Makes the stored rows hold all that the best index of a side reads. */
    static void storeBest(TwoWayJoin join, int side, List<Difference> differences, Cells cells) {
        choose(join, side, differences, cells, List.of());
    }

    /**
     * A band on a value is best, as the deadlines are an index on time already. Then comes a band
     * on time, and then a limit on one side.
     */
    static RangeIndex choose(
            TwoWayJoin join,
            int side,
            List<Difference> differences,
            Cells cells,
            List<Shift> deadlines) {
        List<Difference> across =
                differences.stream()
                        .filter(d -> join.sideOf(d.from()) != join.sideOf(d.to()))
                        // No sum can wrap around and still lie within a band.
                        .filter(d -> !d.canWrap() || hasOpposite(d, differences))
                        .toList();
        List<RexNode> keys = join.keysOf(side).stream().map(key -> join.term(side, key)).toList();
        RexNode best =
                across.stream()
                        .flatMap(d -> Stream.of(d.from(), d.to()))
                        .filter(term -> join.sideOf(term) == side && !keys.contains(term))
                        .max(Comparator.comparingInt(term -> rank(term, across)))
                        .orElse(null);
        if (best == null) {
            return RangeIndex.NONE;
        }
        return new RangeIndex(
                cells.cellOf(best),
                lowsOf(best, 0, across, cells),
                highsOf(best, 0, across, cells));
    }

    /** The lower bounds on a term plus an amount, over the cells of the other side. */
    private static List<Shift> lowsOf(
            RexNode term, long amount, List<Difference> across, Cells cells) {
        return across.stream()
                .filter(d -> d.to().equals(term))
                .map(d -> new Shift(cells.cellOf(d.from()), amount + d.gap()))
                .distinct()
                .toList();
    }

    private static List<Shift> highsOf(
            RexNode term, long amount, List<Difference> across, Cells cells) {
        return across.stream()
                .filter(d -> d.from().equals(term))
                .map(d -> new Shift(cells.cellOf(d.to()), amount - d.gap()))
                .distinct()
                .toList();
    }

    private static boolean hasOpposite(Difference one, List<Difference> differences) {
        return differences.stream()
                .anyMatch(back -> back.from().equals(one.to()) && back.to().equals(one.from()));
    }

    private static int rank(RexNode term, List<Difference> across) {
        boolean isBand =
                across.stream().anyMatch(d -> d.from().equals(term))
                        && across.stream().anyMatch(d -> d.to().equals(term));
        return (isBand ? 2 : 0) + (TwoWayJoin.isTime(term) ? 0 : 1);
    }
}
