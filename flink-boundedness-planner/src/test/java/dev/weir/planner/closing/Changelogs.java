package dev.weir.planner.closing;

import dev.weir.testing.TestTable;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * The seeded changes of orders and their items, and the tables that they leave. Each order has all
 * its changes within a minute, and a payment at the end of it.
 */
final class Changelogs {
    static final String ORDERS = "id BIGINT NOT NULL, v INT";
    static final String ITEMS = "id BIGINT NOT NULL, order_id BIGINT, v INT";
    static final String PAYMENTS = "order_id BIGINT, v INT, ts TIMESTAMP(3)";
    static final long START = 1_704_067_200_000L;
    static final long MILLIS_PER_ORDER = 10_000;

    /** The first orders, and their items, come in a snapshot. */
    private static final int IN_SNAPSHOT = 4;

    private final Random random;
    private final Style style;
    private final Map<String, Map<Long, Row>> tables =
            Map.of("orders", new TreeMap<>(), "items", new TreeMap<>());
    private final List<Row> payments = new ArrayList<>();
    private final List<Change> log = new ArrayList<>();

    /** What a change looks like. Without log time, a retraction repeats the time of its row. */
    record Style(boolean isUpsert, boolean hasLogTime) {}

    /** A row with its rowtime as the last field, and when it was logged. */
    record Change(String table, Row row, long time) {}

    /** A row of null deletes. */
    private record Write(long time, String table, long id, Row row) {}

    Changelogs(long seed, Style style) {
        random = new Random(seed);
        this.style = style;
    }

    /** The changes of some orders, in the order of their times. */
    List<Change> next(int firstOrder, int endOrder) {
        List<Write> writes = new ArrayList<>();
        for (long order = firstOrder; order < endOrder; order++) {
            long born = START + order * MILLIS_PER_ORDER;
            writeOrder(writes, order, born);
            for (int item = random.nextInt(4); item > 0; item--) {
                writeItem(writes, order * 4 + item, order, born, order + 1 < endOrder);
            }
            Row payment = Row.of(order, random.nextInt(100), timeAt(born + 59_000));
            payments.add(payment);
            log.add(new Change("payments", payment, born + 59_000));
        }
        writes.sort(Comparator.comparingLong(Write::time));
        writes.forEach(this::apply);
        List<Change> changes = log.stream().sorted(Comparator.comparingLong(Change::time)).toList();
        log.clear();
        return changes;
    }

    private void writeOrder(List<Write> writes, long id, long born) {
        // Some orders come after their items, and some never.
        for (int change = random.nextInt(5); change > 0; change--) {
            Row row = random.nextInt(6) == 0 ? null : Row.of(id, random.nextInt(100));
            writes.add(new Write(born + random.nextInt(58_000), "orders", id, row));
        }
    }

    private void writeItem(List<Write> writes, long id, long order, long born, boolean hasNext) {
        long time = born + random.nextInt(10_000);
        int fate = random.nextInt(8);
        if (fate == 0 && order > 30 + IN_SNAPSHOT && hasNext) {
            // It waits for its order, or is deleted and its id used again, for over a lifetime.
            long first = writes.isEmpty() ? born : writes.get(0).time();
            long early = Math.min(time, Math.max(time - 200_000, first));
            boolean waits = random.nextBoolean();
            writes.add(new Write(early, "items", id, Row.of(id, null, 1)));
            writes.add(new Write(early + 1, "items", id, waits ? Row.of(id, null, 2) : null));
        }
        writes.add(new Write(time + 2, "items", id, Row.of(id, order, random.nextInt(100))));
        for (int change = random.nextInt(3); change > 0; change--) {
            time += 10_000 + random.nextInt(10_000);
            long owner = fate == 1 && hasNext ? order + 1 : order;
            Row row = fate == 2 && change == 1 ? null : Row.of(id, owner, random.nextInt(100));
            writes.add(new Write(time, "items", id, row));
        }
    }

    private void apply(Write write) {
        Map<Long, Row> table = tables.get(write.table);
        boolean isSnapshot = write.time < START + IN_SNAPSHOT * MILLIS_PER_ORDER;
        long shown = isSnapshot && style.hasLogTime ? 0 : write.time;
        Row row = write.row == null ? null : Row.join(write.row, Row.of(timeAt(shown)));
        Row old = row == null ? table.remove(write.id) : table.put(write.id, row);
        if (old != null && (row == null || !style.isUpsert)) {
            Row retraction = Row.copy(old);
            retraction.setKind(row == null ? RowKind.DELETE : RowKind.UPDATE_BEFORE);
            if (style.hasLogTime) {
                retraction.setField(old.getArity() - 1, timeAt(shown));
            }
            for (int field = 1; style.isUpsert && field < old.getArity() - 1; field++) {
                retraction.setField(field, null);
            }
            log.add(new Change(write.table, retraction, write.time));
        }
        if (row != null) {
            Row change = Row.copy(row);
            change.setKind(old == null && !style.isUpsert ? RowKind.INSERT : RowKind.UPDATE_AFTER);
            log.add(new Change(write.table, change, write.time));
        }
    }

    List<TestTable> finalTables() {
        return List.of(
                TestTable.of("orders", ORDERS + ", ts TIMESTAMP(3)")
                        .holding(List.copyOf(tables.get("orders").values())),
                TestTable.of("items", ITEMS + ", ts TIMESTAMP(3)")
                        .holding(List.copyOf(tables.get("items").values())),
                TestTable.of("payments", PAYMENTS).holding(payments));
    }

    static LocalDateTime timeAt(long millis) {
        return LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC);
    }
}
