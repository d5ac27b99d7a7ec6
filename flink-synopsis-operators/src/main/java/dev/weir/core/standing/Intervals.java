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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the ranges that hold a value, in O(log n) for each one found.
 *
 * <p>The ranges are sorted by their low ends, and the middle of every stretch knows the stretch's
 * highest end. Ends are stored as their ranks, which are small ints whatever the type. After a
 * change, the next search builds all this anew. So that a trickle of new ranges does not rebuild a
 * large tree each time, they gather in a smaller one until that is a quarter of its size.
 */
final class Intervals<T> {
    private static final int LOW = 0;
    private static final int HIGH = 1;
    private static final int HIGHEST = 2;
    private static final int WIDTH = 3;

    private static final int CHEAP_TO_REBUILD = 64;

    private final List<Entry<T>> entries = new ArrayList<>(1);
    private final Predicate<T> isAlive;
    private @Nullable Intervals<T> newer;
    private int size;
    private int dead;
    private boolean hasChanged;

    /** The distinct ends in order. The rank of the i-th is 2i + 1, and even ranks lie between. */
    private Tuple ends = Tuple.EMPTY;

    private int[] ranks = {};
    private List<T> owners = List.of();

    /** An open end is NULL. */
    private record Entry<T>(Value low, Value high, T owner) {}

    Intervals(Predicate<T> isAlive) {
        this.isAlive = isAlive;
    }

    void add(Range range, T owner) {
        size++;
        if (!hasChanged && entries.size() > CHEAP_TO_REBUILD) {
            newer = newer == null ? new Intervals<>(isAlive) : newer;
            newer.add(range, owner);
            hasChanged = 4 * newer.size > entries.size();
            return;
        }
        entries.add(
                new Entry<>(
                        Objects.requireNonNullElse(range.low(), Value.NULL),
                        Objects.requireNonNullElse(range.high(), Value.NULL),
                        owner));
        hasChanged = true;
    }

    /** Notes that an owner of so many ranges is no longer alive. Returns whether none is left. */
    boolean forget(int ranges) {
        dead += ranges;
        if (2 * dead >= size) {
            purge();
            hasChanged = true;
        }
        return size == 0;
    }

    /**
     * Shows the owners of the ranges that hold the first cell, some of which may be dead. Returns
     * whether there is one.
     */
    boolean stab(Tuple value, Consumer<T> found) {
        if (hasChanged) {
            rebuild();
        }
        boolean isFound = stab(rankOf(value), 0, ranks.length / WIDTH, found);
        return (newer != null && newer.stab(value, found)) || isFound;
    }

    private boolean stab(int rank, int from, int to, Consumer<T> found) {
        boolean isFound = false;
        int first = from;
        int end = to;
        while (first < end) {
            int middle = (first + end) >>> 1;
            if (ranks[WIDTH * middle + HIGHEST] < rank) {
                break;
            }
            if (ranks[WIDTH * middle + LOW] > rank) {
                end = middle;
                continue;
            }
            isFound |= first < middle && stab(rank, first, middle, found);
            if (ranks[WIDTH * middle + HIGH] >= rank) {
                found.accept(owners.get(middle));
                isFound = true;
            }
            first = middle + 1;
        }
        return isFound;
    }

    private int rankOf(Tuple value) {
        int low = 0;
        int high = ends.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            int order = ends.compareCell(middle, value, 0);
            if (order == 0) {
                return 2 * middle + 1;
            } else if (order < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return 2 * low;
    }

    private void purge() {
        for (Intervals<T> level = newer; level != null; level = level.newer) {
            entries.addAll(level.entries);
        }
        newer = null;
        entries.removeIf(entry -> !isAlive.test(entry.owner()));
        size = entries.size();
        dead = 0;
    }

    private void rebuild() {
        purge();
        entries.sort(Comparator.comparing(Entry::low));
        List<Value> sorted =
                Stream.concat(entries.stream().map(Entry::low), entries.stream().map(Entry::high))
                        .filter(end -> !end.isNull())
                        .sorted()
                        .distinct()
                        .toList();
        ends = new Tuple(sorted.size());
        for (int i = 0; i < sorted.size(); i++) {
            ends.set(i, sorted.get(i));
        }
        ranks = new int[WIDTH * entries.size()];
        for (int i = 0; i < entries.size(); i++) {
            ranks[WIDTH * i + LOW] = rankOf(entries.get(i).low(), 0);
            ranks[WIDTH * i + HIGH] = rankOf(entries.get(i).high(), Integer.MAX_VALUE);
        }
        findHighest(0, entries.size());
        owners = List.copyOf(entries.stream().map(Entry::owner).toList());
        hasChanged = false;
    }

    private int rankOf(Value end, int ifOpen) {
        Tuple cell = new Tuple(1);
        cell.set(0, end);
        return end.isNull() ? ifOpen : rankOf(cell);
    }

    private int findHighest(int from, int to) {
        if (from == to) {
            return -1;
        }
        int middle = (from + to) >>> 1;
        int others = Math.max(findHighest(from, middle), findHighest(middle + 1, to));
        ranks[WIDTH * middle + HIGHEST] = Math.max(others, ranks[WIDTH * middle + HIGH]);
        return ranks[WIDTH * middle + HIGHEST];
    }
}
