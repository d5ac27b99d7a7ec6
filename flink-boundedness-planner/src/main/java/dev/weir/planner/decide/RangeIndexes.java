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

    /**
     * A band on a value is best, as most rows that are held lie within the band on time. Then comes
     * a band on time, and then a limit on one side.
     */
    static RangeIndex choose(TwoWayJoin join, int side, List<Difference> differences, Cells cells) {
        List<Difference> across =
                differences.stream()
                        .filter(d -> join.sideOf(d.from()) != join.sideOf(d.to()))
                        // No sum can wrap around and still lie within a band.
                        .filter(
                                d ->
                                        !d.canWrap()
                                                || differences.stream()
                                                        .anyMatch(
                                                                back ->
                                                                        back.from().equals(d.to())
                                                                                && back.to()
                                                                                        .equals(
                                                                                                d
                                                                                                        .from())))
                        .toList();
        List<RexNode> keys = join.keysOf(side).stream().map(key -> join.term(side, key)).toList();
        return across.stream()
                .flatMap(d -> Stream.of(d.from(), d.to()))
                .filter(term -> join.sideOf(term) == side && !keys.contains(term))
                .max(Comparator.comparingInt(term -> rank(term, across)))
                .map(
                        term ->
                                new RangeIndex(
                                        cells.cellOf(term),
                                        across.stream()
                                                .filter(d -> d.to().equals(term))
                                                .map(
                                                        d ->
                                                                new Shift(
                                                                        cells.cellOf(d.from()),
                                                                        d.gap()))
                                                .distinct()
                                                .toList(),
                                        across.stream()
                                                .filter(d -> d.from().equals(term))
                                                .map(d -> new Shift(cells.cellOf(d.to()), -d.gap()))
                                                .distinct()
                                                .toList()))
                .orElse(RangeIndex.NONE);
    }

    private static int rank(RexNode term, List<Difference> across) {
        boolean isBand =
                across.stream().anyMatch(d -> d.from().equals(term))
                        && across.stream().anyMatch(d -> d.to().equals(term));
        return (isBand ? 2 : 0) + (TwoWayJoin.isTime(term) ? 0 : 1);
    }
}
