package dev.weir.core.standing;

import dev.weir.core.query.Domain.Range;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Finds the ranges that hold a value, in O(log n) for each one found.
 *
 * <p>The ranges are sorted by their low ends, and the middle of every stretch knows the stretch's
 * highest end. A change takes effect, in linear time, at the next search.
 */
final class Intervals<T> {
    private final List<Entry<T>> entries = new ArrayList<>(1);
    private final Predicate<T> isAlive;
    private int dead;
    private boolean hasChanged;

    // An open end is NULL.
    private Tuple lows = Tuple.EMPTY;
    private Tuple highs = Tuple.EMPTY;
    private Tuple highest = Tuple.EMPTY;

    private record Entry<T>(Value low, Value high, T owner) {}

    Intervals(Predicate<T> isAlive) {
        this.isAlive = isAlive;
    }

    void add(Range range, T owner) {
        entries.add(
                new Entry<>(
                        Objects.requireNonNullElse(range.low(), Value.NULL),
                        Objects.requireNonNullElse(range.high(), Value.NULL),
                        owner));
        hasChanged = true;
    }

    /** Notes that an owner of so many ranges is no longer alive. Returns whether none is left. */
    boolean forget(int ranges) {
        hasChanged = true;
        dead += ranges;
        if (2 * dead >= entries.size()) {
            purge();
        }
        return entries.isEmpty();
    }

    /** Shows the owners of the ranges that hold the first cell. Returns whether there is one. */
    boolean stab(Tuple value, Consumer<T> found) {
        if (hasChanged) {
            rebuild();
        }
        return stab(value, 0, entries.size(), found);
    }

    private boolean stab(Tuple value, int from, int to, Consumer<T> found) {
        boolean isFound = false;
        int first = from;
        while (first < to) {
            int middle = (first + to) >>> 1;
            if (!reaches(highest, middle, value, 0)) {
                break;
            }
            isFound |= first < middle && stab(value, first, middle, found);
            if (!lows.isNull(middle) && lows.compareCell(middle, value, 0) > 0) {
                break;
            }
            if (reaches(highs, middle, value, 0)) {
                found.accept(entries.get(middle).owner());
                isFound = true;
            }
            first = middle + 1;
        }
        return isFound;
    }

    private static boolean reaches(Tuple ends, int end, Tuple values, int value) {
        return ends.isNull(end) || ends.compareCell(end, values, value) >= 0;
    }

    private void purge() {
        entries.removeIf(entry -> !isAlive.test(entry.owner()));
        dead = 0;
    }

    private void rebuild() {
        purge();
        entries.sort(Comparator.comparing(Entry::low));
        lows = new Tuple(entries.size());
        highs = new Tuple(entries.size());
        for (int i = 0; i < entries.size(); i++) {
            lows.set(i, entries.get(i).low());
            highs.set(i, entries.get(i).high());
        }
        highest = highs.copy();
        findHighest(0, entries.size());
        hasChanged = false;
    }

    /** Returns the middle of the stretch. */
    private int findHighest(int from, int to) {
        int middle = (from + to) >>> 1;
        if (from < middle) {
            raise(middle, findHighest(from, middle));
        }
        if (middle + 1 < to) {
            raise(middle, findHighest(middle + 1, to));
        }
        return middle;
    }

    private void raise(int parent, int child) {
        if (highest.isNull(child) || !reaches(highest, parent, highest, child)) {
            highest.set(parent, highest, child);
        }
    }
}
