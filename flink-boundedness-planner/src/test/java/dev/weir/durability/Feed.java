package dev.weir.durability;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What a test and its job share. The job finds it statically, so one test runs at a time. */
final class Feed {
    /** Row i of a table is in partition i mod this, as in a log with several partitions. */
    static final int PARTITIONS = 4;

    private static volatile Feed current;

    private final Map<String, Integer> nextRows = new ConcurrentHashMap<>();
    private final Faults faults;
    private volatile int released;
    private volatile @Nullable Map<String, Integer> answer;

    private Feed(Faults faults) {
        this.faults = faults;
    }

    static Feed open(Faults faults) {
        current = new Feed(faults);
        return current;
    }

    static Feed current() {
        return current;
    }

    /** Lets the sources send the rows before this one. They end after the last row. */
    void release(int rows) {
        released = rows;
    }

    int released() {
        return released;
    }

    void noteNextRow(String table, int partition, int row) {
        nextRows.put(table + partition, row);
    }

    boolean hasSent(int rows) {
        return nextRows.size() == Scenario.TABLES.size() * PARTITIONS
                && nextRows.values().stream().allMatch(next -> next >= rows);
    }

    void reach(Faults.Point point) {
        faults.reach(point, nextRows.values().stream().min(Integer::compare).orElse(0));
    }

    Faults faults() {
        return faults;
    }

    void publish(Map<String, Integer> rows) {
        answer = rows;
    }

    @Nullable Map<String, Integer> answer() {
        return answer;
    }
}
