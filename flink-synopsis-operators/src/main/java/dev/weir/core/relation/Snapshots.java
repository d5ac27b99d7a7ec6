package dev.weir.core.relation;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;

/** Answers with the whole relation at each instant. */
final class Snapshots implements Stage {
    private static final long SECTION = Agenda.SECTION + 1;
    private static final int ROW = 1;

    private final Bag bag;
    private final Agenda agenda;

    Snapshots(Bag bag) {
        this.bag = bag;
        this.agenda = new Agenda(bag);
    }

    @Override
    public void arrive(Tuple change, long instant) {
        if (change.getLong(Change.WEIGHT) != 0) {
            agenda.add(instant, 0, change.get(Change.ROW), change.getLong(Change.WEIGHT));
        }
    }

    @Override
    public void close(long instant, Answer answer) throws Exception {
        agenda.drain(instant, (input, row, weight) -> apply(row, weight));
        bag.walk(
                Tuple.of(SECTION),
                (key, count) -> {
                    answer.accept(key.get(ROW), count);
                    return true;
                });
    }

    private void apply(Value row, long weight) {
        Tuple key = Tuple.of(SECTION, 0);
        key.set(ROW, row);
        long count = bag.add(key, weight);
        if (count < 0) {
            throw new IllegalStateException(
                    "A row left a relation that did not hold it. Its query must compute the same"
                            + " row each time, so it cannot use RAND(), UUID() or the clock.");
        }
        if (count == 0) {
            bag.remove(key);
        }
    }
}
