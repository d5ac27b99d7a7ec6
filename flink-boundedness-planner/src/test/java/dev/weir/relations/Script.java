package dev.weir.relations;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.apache.flink.types.Row;

/** Records with their timestamps, and watermarks, in the order in which a source sends them. */
record Script(List<Event> events) implements Serializable {
    static final int LAST_INSTANT = 60;

    /** A watermark has no row. */
    record Event(long time, Row row) implements Serializable {}

    /**
     * Few values, so that there are ties, duplicates and NULLs. Time has gaps, and starts below 0.
     */
    static Script random(long seed, int rows) {
        Random random = new Random(seed);
        List<Event> events = new ArrayList<>();
        while (events.size() < rows) {
            long time = random.nextInt(LAST_INSTANT + 5) - 5;
            if ((time < 20 || time > 32) && time % 7 != 3) {
                Row row =
                        Row.of(
                                oneOf(random, 1, 2, 3, 4, null),
                                oneOf(random, -1, 2, 2, 5, null),
                                oneOf(random, "x", "x", "a text of several words", null));
                events.add(new Event(time, row));
            }
        }
        return new Script(events).shuffled(seed);
    }

    @SafeVarargs
    private static <T> T oneOf(Random random, T... values) {
        return values[random.nextInt(values.length)];
    }

    /** The same records up to 6 ms out of order, with watermarks as high as they can be. */
    Script shuffled(long seed) {
        Random random = new Random(seed);
        record Delayed(Event event, double arrival) {}
        List<Event> order =
                records().stream()
                        .map(event -> new Delayed(event, event.time() + 6 * random.nextDouble()))
                        .toList()
                        .stream()
                        .sorted(Comparator.comparingDouble(Delayed::arrival))
                        .map(Delayed::event)
                        .toList();
        List<Event> all = new ArrayList<>();
        for (int i = 0; i < order.size(); i++) {
            if (random.nextInt(4) == 0) {
                long least = order.stream().skip(i).mapToLong(Event::time).min().orElseThrow();
                all.add(new Event(least, null));
            }
            all.add(order.get(i));
        }
        return new Script(all);
    }

    List<Event> records() {
        return events.stream().filter(event -> event.row() != null).toList();
    }

    /** A number that differs between rows that differ. */
    static long rankOf(Row row) {
        Integer k = row.getFieldAs(0);
        Integer v = row.getFieldAs(1);
        String s = row.getFieldAs(2);
        return (v == null ? 9 : v) * 1_000L
                - (k == null ? 0 : k) * 100L
                + (s == null ? 0 : s.length());
    }
}
