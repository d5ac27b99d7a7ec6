package dev.weir.random;

import dev.weir.testing.TestTable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.ToLongBiFunction;
import java.util.stream.Collectors;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * Seeded rows of a day or two, and the tightest declarations that are true of them.
 *
 * <p>An id is unique in a and in c, and the rows of b and c are near the row of a that has their
 * id. Table b has duplicates, and no two rows of c have one time. Table d is an upsert changelog
 * with the primary key k.
 */
final class RandomTables {
    static final List<String> STREAMS = List.of("a", "b", "c");

    private static final int IDS = 26;

    private final Dice dice;
    private final Times times;
    private final boolean hasPrimaryKey;
    private final double base;
    private final List<Event> events = new ArrayList<>();
    private final List<Row> changes = new ArrayList<>();
    private final Map<Integer, Row> keyed = new TreeMap<>();

    RandomTables(Dice dice, int delayedRows) {
        this.dice = dice;
        times = Times.of(dice);
        hasPrimaryKey = dice.oneIn(2);
        base = dice.pick(0.0, 1e9, 1e15, 1e15, 1e308);
        Instant now = times.start();
        for (int id = 0; id < IDS; id++) {
            now = now.plus(quarters(dice.oneIn(20) ? 40 : dice.between(0, 7)));
            if (!dice.oneIn(8)) {
                events.add(event("a", id, nudged(now)));
            }
            for (int more = dice.between(0, 2); more > 0; more--) {
                Event child =
                        event(
                                "b",
                                dice.oneIn(15) ? null : id,
                                nudged(now.plus(quarters(dice.between(-2, 8)))));
                events.add(child);
                if (dice.oneIn(6)) {
                    events.add(child);
                }
            }
            if (!dice.oneIn(8)) {
                events.add(event("c", id, unusedInC(now.plus(quarters(dice.between(0, 6))))));
            }
            change(dice.between(0, 4));
        }
        for (int i = 0; i < delayedRows; i++) {
            int at = dice.between(0, events.size() * 3 / 4);
            Event event = events.get(at);
            events.set(at, event.delayedTo(event.arrival().plus(quarters(dice.between(4, 60)))));
        }
        events.sort(Comparator.comparing(Event::arrival));
    }

    Times times() {
        return times;
    }

    /** All values of x are this plus a few steps, so their differences are exact. */
    double base() {
        return base;
    }

    /** In the order of their arrival. A script takes out those that it will not send. */
    List<Event> events() {
        return events;
    }

    List<Row> changes() {
        return changes;
    }

    TestTable streamForFlink(String name) {
        boolean isKeyed = hasPrimaryKey && name.equals("a");
        return TestTable.of(
                        name,
                        columns(times.type())
                                .replace("id INT", isKeyed ? "id INT NOT NULL" : "id INT"))
                .with(
                        "WATERMARK FOR ts AS SOURCE_WATERMARK()"
                                + (isKeyed ? ", PRIMARY KEY (id) NOT ENFORCED" : ""));
    }

    /** The column {@code place} has each row's index in {@link #events()}. */
    TestTable streamForDuckDb(String name) {
        List<Row> rows = new ArrayList<>();
        for (int place = 0; place < events.size(); place++) {
            if (events.get(place).table().equals(name)) {
                rows.add(Row.join(events.get(place).toRow(Times::inUtc), Row.of(place)));
            }
        }
        return TestTable.of("sent_" + name, columns("TIMESTAMP(3)") + ", place INT").holding(rows);
    }

    /** Table d, holding what its changes leave. */
    TestTable keyedTable() {
        return TestTable.of("d", "k INT NOT NULL, w BIGINT")
                .with("PRIMARY KEY (k) NOT ENFORCED")
                .holding(List.copyOf(keyed.values()));
    }

    /** Groups of options, each of which can be declared without the others. */
    List<Map<String, String>> declarations() {
        List<Map<String, String>> groups = new ArrayList<>();
        groups.add(Map.of("weir.tables.c.unique", "id"));
        groups.add(Map.of("weir.tables.a.unique", "id"));
        BiPredicate<Event, Event> sameId = (p, q) -> p.id() != null && p.id().equals(q.id());
        for (String child : List.of("b", "c")) {
            String prefix = "weir.tables." + child + ".references.a.";
            groups.add(
                    Map.of(
                            "weir.tables.a.unique",
                            "id",
                            prefix + "columns",
                            "id",
                            prefix + "max-before",
                            greatest(child, "a", sameId, (p, q) -> millis(p.ts(), q.ts())) + " ms",
                            prefix + "max-after",
                            greatest("a", child, sameId, (p, q) -> millis(p.ts(), q.ts()))
                                    + " ms"));
        }
        long span = greatest("b", "b", sameId, (p, q) -> millis(p.ts(), q.ts()));
        groups.add(Map.of("weir.tables.b.fields.id.clustered-within", Math.max(1, span) + " ms"));
        groups.add(
                ofEachStream(
                        "due.max-behind",
                        (p, q) -> p == q && p.due() != null,
                        (p, q) -> millis(p.due(), p.ts()),
                        " ms"));
        groups.add(
                ofEachStream(
                        "due.max-ahead",
                        (p, q) -> p == q && p.due() != null,
                        (p, q) -> millis(p.ts(), p.due()),
                        " ms"));
        groups.add(
                ofEachStream(
                        "id.ordered-within",
                        (p, q) -> p.id() != null && q.id() != null && p.ts().isBefore(q.ts()),
                        (p, q) -> p.id() - q.id(),
                        ""));
        groups.add(
                STREAMS.stream()
                        .collect(
                                Collectors.toMap(
                                        t -> "weir.tables." + t + ".fields.k.values",
                                        t -> "0, 1, 2, 3")));
        return groups;
    }

    private Map<String, String> ofEachStream(
            String option,
            BiPredicate<Event, Event> applies,
            ToLongBiFunction<Event, Event> measure,
            String unit) {
        Map<String, String> options = new HashMap<>();
        for (String table : STREAMS) {
            options.put(
                    "weir.tables." + table + ".fields." + option,
                    greatest(table, table, applies, measure) + unit);
        }
        return options;
    }

    /** Over the pairs of rows of two tables. It is at least 0. */
    private long greatest(
            String first,
            String second,
            BiPredicate<Event, Event> applies,
            ToLongBiFunction<Event, Event> measure) {
        long greatest = 0;
        for (Event p : events) {
            for (Event q : events) {
                if (p.table().equals(first) && q.table().equals(second) && applies.test(p, q)) {
                    greatest = Math.max(greatest, measure.applyAsLong(p, q));
                }
            }
        }
        return greatest;
    }

    private Event event(String table, Integer id, Instant time) {
        double step = base == 0 ? 0.125 : Math.ulp(base);
        return new Event(
                table,
                id,
                dice.oneIn(12) ? null : dice.between(0, 3),
                dice.oneIn(12) ? null : (long) dice.between(-9, 20),
                dice.oneIn(12) ? null : base + step * dice.between(0, 40),
                time,
                dice.oneIn(12) ? null : time.plus(quarters(dice.between(-3, 12))),
                time.plus(Duration.ofMinutes(dice.between(0, 90))),
                false);
    }

    /** Most times are on a grid, and so exactly on a bound. The others are just beside it. */
    private Instant nudged(Instant time) {
        return time.plusMillis(dice.pick(0, 0, 0, 1, -1));
    }

    private Instant unusedInC(Instant time) {
        boolean isUsed =
                events.stream().anyMatch(e -> e.table().equals("c") && e.ts().equals(time));
        return isUsed ? unusedInC(time.plusMillis(1)) : time;
    }

    private void change(int key) {
        Row old = keyed.get(key);
        if (old != null && dice.oneIn(5)) {
            keyed.remove(key);
            changes.add(Row.ofKind(RowKind.DELETE, key, old.getField(1)));
        } else {
            long value = dice.between(0, 9);
            keyed.put(key, Row.of(key, value));
            changes.add(
                    Row.ofKind(old == null ? RowKind.INSERT : RowKind.UPDATE_AFTER, key, value));
        }
    }

    private static String columns(String time) {
        return "id INT, k INT, v BIGINT, x DOUBLE, ts " + time + ", due " + time;
    }

    private static long millis(Instant from, Instant to) {
        return Duration.between(from, to).toMillis();
    }

    private static Duration quarters(int count) {
        return Duration.ofMinutes(15L * count);
    }
}
