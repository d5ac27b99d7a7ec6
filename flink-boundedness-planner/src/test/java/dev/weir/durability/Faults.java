package dev.weir.durability;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/** A seeded series of failures. Each waits for a row to be sent, and then for its point. */
final class Faults {
    /** Where a task can be made to fail. */
    enum Point {
        SOURCE_ROW,
        /** The reduce step has flushed and the barrier has left, but the snapshot fails. */
        SOURCE_BARRIER,
        /** The join is part of the way through sending the groups that it holds. */
        JOIN_FLUSH,
        SINK_ROW,
        /** The join has taken its snapshot. */
        SINK_BARRIER,
        CHECKPOINT_COMPLETE
    }

    private record Fault(int afterRow, Point point) {}

    private final Deque<Fault> planned = new ArrayDeque<>();
    private final List<Point> thrown = new ArrayList<>();
    private boolean awaitsStart = true;

    static Faults none() {
        return new Faults();
    }

    static Faults seeded(long seed, int count, List<Point> points) {
        Random random = new Random(seed);
        Faults faults = new Faults();
        for (int row : random.ints(count, 1, Scenario.ROWS).sorted().toArray()) {
            faults.planned.add(new Fault(row, points.get(random.nextInt(points.size()))));
        }
        return faults;
    }

    synchronized void reach(Point point, int rowsSent) {
        Fault next = planned.peek();
        // One failure for each attempt, so that each is a restart of its own.
        if (next == null || rowsSent < next.afterRow() || awaitsStart) {
            return;
        }
        // Rows may no longer pass the planned point once the input is used up. Barriers do.
        boolean isOverdue = rowsSent >= Scenario.ROWS && point == Point.SINK_BARRIER;
        if (point == next.point() || isOverdue) {
            planned.remove();
            thrown.add(point);
            awaitsStart = true;
            throw new IllegalStateException("The planned failure at " + point);
        }
    }

    synchronized void noteStart() {
        awaitsStart = false;
    }

    synchronized boolean areLeft() {
        return awaitsStart || !planned.isEmpty();
    }

    synchronized List<Point> thrown() {
        return List.copyOf(thrown);
    }
}
