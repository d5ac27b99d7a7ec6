package dev.weir.core.standing;

import dev.weir.core.query.Predicate;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The stored rows that pass the filter of one side of one query, in the order of their times. */
final class Matches {
    private static final int LEAST_CAPACITY = 8;

    private final int table;
    private final Condition filter;
    private final QueryIndex.Address address;
    private final long after;
    private final long until;
    private Tuple[] rows = {};

    /** Those of the rows, so that a search need not visit rows all over the heap. */
    private long[] times = {};

    private int size;
    private long bytes;
    private boolean isSorted = true;
    private Phase phase = Phase.NEW;

    enum Phase {
        /** It has seen no row. */
        NEW,
        /** It gets the new rows, and is still being shown the old ones. */
        FILLING,
        READY,
        /** It holds nothing, and invocations scan the store. */
        CLOSED
    }

    /** Only rows after the one time and up to the other are of interest. */
    Matches(Plan plan, int side, long after, long until) {
        Predicate.And own = plan.filterOf(side);
        this.table = plan.sides().get(side).table();
        this.address = QueryIndex.addressOf(table, own, plan.terms());
        List<Predicate> rest = new ArrayList<>(own.terms());
        rest.removeIf(conjunct -> address.implies(conjunct, plan.terms()));
        this.filter = Condition.of(new Predicate.And(rest), plan.terms());
        this.after = after;
        this.until = until;
    }

    int table() {
        return table;
    }

    QueryIndex.Address address() {
        return address;
    }

    long after() {
        return after;
    }

    int size() {
        return size;
    }

    long bytes() {
        return bytes;
    }

    /** Counts this filter's share of a row that it has kept. */
    void charge(long share) {
        bytes += share;
    }

    boolean is(Phase other) {
        return phase == other;
    }

    /** Moves on to a phase, unless it is closed. */
    void enter(Phase next) {
        if (phase != Phase.CLOSED) {
            phase = next;
        }
        if (next == Phase.CLOSED) {
            bytes = 0;
            size = 0;
            resize(0);
        }
    }

    /** Keeps a row that the index has led here if it matches, and returns whether it did. */
    boolean offer(Tuple row) {
        long time = Rows.timeOf(row);
        if (time <= after || time > until || !filter.holds(row, row)) {
            return false;
        }
        if (size == rows.length) {
            resize(Math.max(LEAST_CAPACITY, size + size / 2));
        }
        isSorted &= size == 0 || time >= times[size - 1];
        rows[size] = row;
        times[size++] = time;
        return true;
    }

    /** The matches after the one time and up to the other. */
    List<Tuple> between(long start, long end) {
        int first = firstAfter(start);
        return Arrays.asList(rows).subList(first, Math.max(first, firstAfter(end)));
    }

    /** Forgets the matches up to a time. */
    void trim(long horizon) {
        int expired = firstAfter(horizon);
        if (expired == 0) {
            return;
        }
        bytes -= Math.round((double) bytes * expired / size);
        size -= expired;
        System.arraycopy(rows, expired, rows, 0, size);
        System.arraycopy(times, expired, times, 0, size);
        Arrays.fill(rows, size, size + expired, null);
        if (rows.length > LEAST_CAPACITY + 3 * size) {
            resize(size);
        }
    }

    private void resize(int capacity) {
        rows = Arrays.copyOf(rows, capacity);
        times = Arrays.copyOf(times, capacity);
    }

    private int firstAfter(long time) {
        if (!isSorted) {
            Arrays.sort(rows, 0, size, Comparator.comparingLong(Rows::timeOf));
            Arrays.sort(times, 0, size);
            isSorted = true;
        }
        return Search.first(0, size, i -> times[i] > time);
    }
}
