package dev.weir.core.relation;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;

/** Changes that wait for their instant. Those to one row of one input are summed. */
public final class Agenda {
    /** The first cell of the agenda's entries. */
    static final long SECTION = 0;

    private static final int INPUT = 2;
    private static final int ROW = 3;

    private final Bag bag;

    /** Takes the net changes of an instant. */
    public interface Reader {
        void accept(int input, Value row, long weight) throws Exception;
    }

    public Agenda(Bag bag) {
        this.bag = bag;
    }

    public void add(long instant, int input, Value row, long weight) {
        Tuple key = Tuple.of(SECTION, instant, input, 0);
        key.set(ROW, row);
        bag.add(key, weight);
    }

    /**
     * Removes an instant's changes, and gives them in an order that owes nothing to their arrival.
     * Rows leave before others enter, so a key that is unique at each instant is so in between.
     */
    public void drain(long instant, Reader reader) throws Exception {
        Tuple prefix = Tuple.of(SECTION, instant);
        bag.walk(prefix, (key, weight) -> weight >= 0 || take(key, weight, reader));
        bag.walk(prefix, (key, weight) -> take(key, weight, reader));
    }

    private boolean take(Tuple key, long weight, Reader reader) throws Exception {
        bag.remove(key);
        reader.accept((int) key.getLong(INPUT), key.get(ROW), weight);
        return true;
    }
}
