package dev.weir.benchmarks.bench;

import dev.weir.benchmarks.trial.TableRows;
import dev.weir.benchmarks.trial.Trial;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;

/**
 * Generated orders, each with one payment and some items, and the everyday queries on them. There
 * is an item for each millisecond. It belongs to any one of the live orders, which are the latest.
 *
 * @param events how many rows each query reads
 * @param hasUuids whether the ids of orders are random UUIDs as strings, and not ascending numbers
 */
record Shop(long events, int liveOrders, int itemsPerOrder, boolean hasUuids) {
    private static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final int USERS = 100_000;

    /** A prime, whose multiples shuffle the orders of a block. */
    private static final long STRIDE = 1_000_003;

    private static final String TABLES =
            """
            CREATE TABLE orders (id %2$s PRIMARY KEY NOT ENFORCED, user_id BIGINT, amount BIGINT, %1$s);
            CREATE TABLE payments (order_id %2$s PRIMARY KEY NOT ENFORCED, user_id BIGINT, amount BIGINT, %1$s);
            CREATE TABLE items (order_id %2$s, user_id BIGINT, amount BIGINT, %1$s);
            """;

    private static final String ROWTIME =
            "ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND";

    List<LiveQuery> queries() {
        return List.of(
                innerJoin(),
                leftJoin(),
                totals(),
                onItems(
                        "last row by id and user",
                        lifetime(),
                        """
                        SELECT order_id, user_id, amount FROM (
                          SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id, user_id ORDER BY ts DESC) AS place
                          FROM items)
                        WHERE place = 1\
                        """),
                onItems(
                        "top three by id",
                        lifetime(),
                        """
                        SELECT order_id, amount, place FROM (
                          SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY amount DESC) AS place
                          FROM items)
                        WHERE place <= 3\
                        """),
                onItems(
                        "COUNT DISTINCT by minute",
                        Duration.ofMinutes(1),
                        "SELECT FLOOR(ts TO MINUTE), COUNT(DISTINCT user_id) FROM items"
                                + " GROUP BY FLOOR(ts TO MINUTE)"));
    }

    LiveQuery innerJoin() {
        return query(
                "inner join on a unique id",
                events / 2,
                lifetime(),
                "SELECT o.id, o.user_id, p.amount FROM orders o JOIN payments p ON p.order_id ="
                        + " o.id");
    }

    LiveQuery leftJoin() {
        return query(
                "left join to many",
                events / (1 + itemsPerOrder),
                lifetime(),
                "SELECT o.id, o.user_id, i.amount FROM orders o LEFT JOIN items i ON i.order_id ="
                        + " o.id");
    }

    LiveQuery totals() {
        return onItems(
                hasUuids ? "totals by UUID" : "totals by id",
                lifetime(),
                "SELECT order_id, COUNT(*), SUM(amount) FROM items GROUP BY order_id");
    }

    private Duration lifetime() {
        return Duration.ofMillis((long) liveOrders * itemsPerOrder);
    }

    private LiveQuery onItems(String name, Duration retention, String sql) {
        return query(name, events / itemsPerOrder, retention, sql);
    }

    private LiveQuery query(String name, long orders, Duration retention, String sql) {
        Trial.Feeds feeds =
                (table, definition) ->
                        switch (table) {
                            case "orders" -> TableRows.of(orders, this::order);
                            case "payments" -> TableRows.of(orders, this::payment);
                            default -> TableRows.of(orders * itemsPerOrder, this::item);
                        };
        String tables = TABLES.formatted(ROWTIME, hasUuids ? "STRING" : "BIGINT");
        Contender weir =
                Contender.sql(name, feeds, tables, sql)
                        .with(
                                "weir.keys.order.columns",
                                "orders.id, payments.order_id, items.order_id")
                        .with("weir.keys.order.lifetime", lifetime().toMillis() + " ms")
                        .with("weir.late-rows", "fail");
        return new LiveQuery(name, weir, Duration.ofMillis(orders * itemsPerOrder), retention);
    }

    private RowData order(long index) {
        return row(index, Input.hash(-index), index * itemsPerOrder);
    }

    /** The payments of one block of time are for the orders of the block before, in any order. */
    private RowData payment(long index) {
        long block = Math.max(1, liveOrders / 2);
        long order = (index / block - 1) * block + index * STRIDE % block;
        return row(order, Input.hash(index), index * itemsPerOrder);
    }

    private RowData item(long index) {
        long drawn = Input.hash(index);
        return row(index / itemsPerOrder - drawn % liveOrders, Input.hash(drawn), index);
    }

    /** Two users share each order. */
    private RowData row(long order, long drawn, long millis) {
        return GenericRowData.of(
                hasUuids ? uuidOf(order) : order,
                (Input.hash(order) % USERS) ^ (drawn & 1),
                (drawn >>> 1) % 1_000_000,
                TimestampData.fromEpochMillis(START + millis));
    }

    private static Object uuidOf(long order) {
        String text = new UUID(Input.hash(order), Input.hash(~order)).toString();
        return StringData.fromBytes(text.getBytes(StandardCharsets.US_ASCII));
    }
}
