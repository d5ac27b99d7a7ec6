package dev.weir.planner.decide;

import dev.weir.core.sliding.Limit;
import dev.weir.planner.extract.Differences.Difference;
import dev.weir.planner.extract.TwoWayJoin;
import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.rex.RexNode;

/** The terms that a sliding join reads from the rows of each side. */
public final class Cells {
    private final TwoWayJoin join;
    private final List<List<RexNode>> terms = List.of(new ArrayList<>(), new ArrayList<>());

    Cells(TwoWayJoin join) {
        this.join = join;
    }

    /** Over the side's base, in the order of its cells. */
    public List<RexNode> of(int side) {
        return terms.get(side).stream().map(join::local).toList();
    }

    int cellOf(RexNode term) {
        List<RexNode> own = terms.get(join.sideOf(term));
        if (!own.contains(term)) {
            own.add(term);
        }
        return own.indexOf(term);
    }

    List<String> namesOf(int side) {
        return terms.get(side).stream().map(join::nameOf).toList();
    }

    Limit limitOf(Difference difference, String source) {
        return new Limit(
                join.sideOf(difference.from()),
                cellOf(difference.from()),
                difference.gap(),
                join.sideOf(difference.to()),
                cellOf(difference.to()),
                source);
    }
}
