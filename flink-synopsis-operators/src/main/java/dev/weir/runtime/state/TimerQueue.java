package dev.weir.runtime.state;

import static dev.weir.runtime.state.KeyIndex.NONE;

import java.util.Arrays;
import java.util.function.IntConsumer;

/**
 * A set of timers, from which the earliest is taken first. Each is an entry of a {@link KeyIndex}.
 *
 * <p>Timers that are set for one time form a chain, and a heap orders the chains. A removed timer
 * stays in its chain until it comes first.
 */
final class TimerQueue<K> {
    /** The children of a place in the heap lie in one line of the processor's cache. */
    private static final int CHILDREN = 4;

    private static final int OPEN_CHAIN_BITS = 6;

    /** So much room is kept for the next burst. */
    private static final int LASTING_CAPACITY = 1 << 17;

    private static final int FEW = 64;

    private final CurrentKey<K> key;
    private final KeyIndex<K> index;
    private boolean[] isRemoved = new boolean[FEW];
    private int[] nextInChain = new int[FEW];
    private int size;
    private int removed;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping reads.
    private int touched;

    // The heap: the time of each chain, and its first timer.
    private long[] times = new long[FEW];
    private int[] firsts = new int[FEW];
    private int chains;

    // The last timers of some recent chains, by the hash of their time.
    private final int[] lasts = new int[1 << OPEN_CHAIN_BITS];
    private final long[] timesOfLasts = new long[lasts.length];

    TimerQueue(CurrentKey<K> key) {
        this.key = key;
        index = new KeyIndex<>(key);
        Arrays.fill(lasts, NONE);
    }

    int size() {
        return size;
    }

    /** Tells the key, the time and the weight of a timer. */
    KeyIndex<K> index() {
        return index;
    }

    /** Sets a timer of the current key and returns it, or {@code NONE} if it was set already. */
    int add(long time) {
        return index.find(time) == NONE ? link(index.add(time), time) : NONE;
    }

    /** The earliest timer, which stays set, or {@code NONE}. */
    int first() {
        while (chains > 0 && isRemoved[firsts[0]]) {
            int gone = firsts[0];
            isRemoved[gone] = false;
            removed--;
            index.free(gone);
            firsts[0] = nextInChain[gone];
            if (firsts[0] == NONE) {
                int recent = placeInLasts(times[0]);
                lasts[recent] = lasts[recent] == gone ? NONE : lasts[recent];
                dropFirstChain();
            }
        }
        return chains == 0 ? NONE : firsts[0];
    }

    void remove(int timer) {
        index.remove(timer);
        isRemoved[timer] = true;
        size--;
        removed++;
    }

    /**
     * Fills an array with the hashes of the keys of about the next timers, and returns how many. It
     * also brings into the processor's cache what their removal will read.
     */
    int lookAhead(int[] keyHashes) {
        int count = 0;
        for (int place = 0; place < chains && count < keyHashes.length; place++) {
            for (int timer = firsts[place];
                    timer != NONE && count < keyHashes.length;
                    timer = nextInChain[timer]) {
                keyHashes[count++] = timer;
            }
        }
        for (int i = 0; i < count; i++) {
            int timer = keyHashes[i];
            keyHashes[i] = index.keyHashOf(timer);
            touched += index.guess(keyHashes[i], index.numberOf(timer));
        }
        return count;
    }

    /** Visits the timers that are set, in no order. */
    void forEach(IntConsumer action) {
        for (int place = 0; place < chains; place++) {
            for (int timer = firsts[place]; timer != NONE; timer = nextInChain[timer]) {
                if (!isRemoved[timer]) {
                    action.accept(timer);
                }
            }
        }
    }

    /** This queue, or a copy in less memory if it has little but removed timers or free room. */
    TimerQueue<K> compacted() {
        int capacity = index.capacity();
        if (removed <= size + FEW && (capacity <= LASTING_CAPACITY || size >= capacity / 8)) {
            return this;
        }
        TimerQueue<K> copy = new TimerQueue<>(key);
        forEach(timer -> copy.link(copy.index.add(index, timer), index.numberOf(timer)));
        return copy;
    }

    private int link(int timer, long time) {
        if (timer == nextInChain.length) {
            nextInChain = Arrays.copyOf(nextInChain, 2 * timer);
            isRemoved = Arrays.copyOf(isRemoved, 2 * timer);
        }
        nextInChain[timer] = NONE;
        size++;
        int recent = placeInLasts(time);
        if (lasts[recent] != NONE && timesOfLasts[recent] == time) {
            nextInChain[lasts[recent]] = timer;
        } else {
            addChain(timer, time);
        }
        lasts[recent] = timer;
        timesOfLasts[recent] = time;
        return timer;
    }

    private static int placeInLasts(long time) {
        return (int) ((time * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - OPEN_CHAIN_BITS));
    }

    private void addChain(int first, long time) {
        if (chains == times.length) {
            times = Arrays.copyOf(times, 2 * chains);
            firsts = Arrays.copyOf(firsts, 2 * chains);
        }
        int place = chains++;
        while (place > 0 && times[(place - 1) / CHILDREN] > time) {
            place = fill(place, (place - 1) / CHILDREN);
        }
        times[place] = time;
        firsts[place] = first;
    }

    private void dropFirstChain() {
        int last = --chains;
        int place = 0;
        while (CHILDREN * place + 1 < last) {
            int least = CHILDREN * place + 1;
            int end = Math.min(least + CHILDREN, last);
            for (int child = least + 1; child < end; child++) {
                least = times[child] < times[least] ? child : least;
            }
            if (times[least] >= times[last]) {
                break;
            }
            place = fill(place, least);
        }
        fill(place, last);
    }

    /** Moves a chain in the heap, and returns the place that is then free. */
    private int fill(int place, int from) {
        times[place] = times[from];
        firsts[place] = firsts[from];
        return from;
    }
}
