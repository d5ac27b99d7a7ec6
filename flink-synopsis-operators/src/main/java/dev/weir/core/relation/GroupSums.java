package dev.weir.core.relation;

import dev.weir.core.value.OrderedDouble;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.ArrayList;
import java.util.List;

/**
 * One group's exact sums and its last result, while an instant changes them. They take one entry of
 * a bag that can also hold an {@link Agenda}, and one more for each term of a distinct sum.
 */
public final class GroupSums {
    private static final long SECTION = Agenda.SECTION + 1;
    private static final long DISTINCT_TERMS = SECTION + 1;
    private static final int RESULT = 1;
    private static final int FIRST_SUM = 2;

    private final Bag bag;
    private final List<ExactSum> sums = new ArrayList<>();
    private Tuple stored;

    /** Takes the group out of the bag, until {@link #save}. */
    public GroupSums(Bag bag, int count) throws Exception {
        this.bag = bag;
        stored = new Tuple(FIRST_SUM + count * ExactSum.CELLS);
        stored.set(RESULT, Value.NULL);
        bag.walk(
                Tuple.of(SECTION),
                (entry, one) -> {
                    stored = entry;
                    bag.remove(entry);
                    return false;
                });
        for (int sum = 0; sum < count; sum++) {
            sums.add(new ExactSum(stored, FIRST_SUM + sum * ExactSum.CELLS));
        }
    }

    /** NULL if the group is new. */
    public Value lastResult() {
        return stored.get(RESULT);
    }

    public ExactSum sum(int sum) {
        return sums.get(sum);
    }

    /** The sign is 1 for a term that enters, and -1 for one that leaves. */
    public void add(int sum, double term, int sign, boolean isDistinct) {
        if (isDistinct) {
            Tuple key = Tuple.of(DISTINCT_TERMS, sum, OrderedDouble.encode(term));
            long copies = bag.add(key, sign);
            if (copies == 0) {
                bag.remove(key);
            } else if (copies != sign) {
                return;
            }
        }
        sums.get(sum).add(term, sign);
    }

    /** A result of NULL means that the group has no rows, and leaves nothing in the bag. */
    public void save(Value result) {
        if (!result.isNull()) {
            Tuple entry = new Tuple(stored.size());
            entry.set(0, SECTION);
            entry.set(RESULT, result);
            for (int sum = 0; sum < sums.size(); sum++) {
                sums.get(sum).write(entry, FIRST_SUM + sum * ExactSum.CELLS);
            }
            bag.add(entry, 1);
        }
    }
}
