package dev.weir.benchmarks.bench;

import dev.weir.WeirOptions;
import dev.weir.benchmarks.cdc.ShopLog;
import dev.weir.benchmarks.cdc.WideOrders;
import dev.weir.benchmarks.nexmark.AuctionSite;
import dev.weir.benchmarks.nexmark.Nexmark;
import dev.weir.benchmarks.nexmark.Topic;
import dev.weir.benchmarks.trial.Trial;
import dev.weir.cli.script.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The sets of queries that people run, each with its targets against stock Flink at its best. */
final class LiveQueries {
    private static final long EVENTS = 2_000_000;
    private static final int LIVE_ORDERS = 5_000;
    private static final int ITEMS_PER_ORDER = 4;
    private static final Map<String, Double> USUAL_MEANS = Map.of("hashmap", 1.3, "rocksdb", 3.0);

    /** Ten times the keys of a GROUP BY that the default cache in front of RocksDB holds. */
    private static final int MANY_LIVE_ORDERS = 900_000;

    /** The same for UUIDs, which take more room, as do their records. */
    private static final int MANY_LIVE_UUIDS = 750_000;

    /** About what {@link ShopLog} writes, with both halves of an update. */
    private static final int CHANGES_PER_ORDER = 9;

    private static final int CDC_ORDERS_PER_DAY = 700;

    private LiveQueries() {}

    static Suite everyday() {
        return new LiveSuite(
                "Everyday", USUAL_MEANS, 0.95, bench -> shop(bench.rows(EVENTS)).queries());
    }

    static Suite nexmark() {
        return new LiveSuite(
                "Nexmark", USUAL_MEANS, 0.95, bench -> nexmarkQueries(bench.rows(EVENTS)));
    }

    static Suite cdc() {
        return new LiveSuite(
                "CDC",
                Map.of("hashmap", 1.0, "rocksdb", 2.0),
                0.95,
                bench -> List.of(wideOrders(bench.rows(EVENTS / 2))));
    }

    /** Half of the orders close, and the rest are live in the end. */
    static Suite crowded() {
        return new LiveSuite("Crowded", Map.of("rocksdb", 0.9), 0.9, LiveQueries::crowdedQueries);
    }

    /** The cache is scaled with the rows, so that it always holds a tenth of the keys. */
    private static List<LiveQuery> crowdedQueries(Bench bench) {
        Shop numbers = crowdedShop(bench.rows(MANY_LIVE_ORDERS), false);
        Shop uuids = crowdedShop(bench.rows(MANY_LIVE_UUIDS), true);
        String cache = bench.rows(WeirOptions.CACHE_MEMORY.defaultValue().getBytes()) + " b";
        return Stream.of(numbers.innerJoin(), numbers.leftJoin(), numbers.totals(), uuids.totals())
                .map(query -> query.with(WeirOptions.CACHE_MEMORY.key(), cache))
                .toList();
    }

    private static Shop crowdedShop(long live, boolean hasUuids) {
        return new Shop(4 * live, Math.toIntExact(live), 2, hasUuids);
    }

    static Shop shop(long events) {
        return new Shop(events, LIVE_ORDERS, ITEMS_PER_ORDER, false);
    }

    private static List<LiveQuery> nexmarkQueries(long events) {
        Trial.Feeds feeds = (table, definition) -> Topic.ROW.rowsOf(AuctionSite.DEFAULT, events);
        return Nexmark.queries().entrySet().stream()
                .map(query -> nexmark(query.getKey(), query.getValue(), feeds, events))
                .toList();
    }

    private static LiveQuery nexmark(String name, Statement query, Trial.Feeds feeds, long events) {
        AuctionSite site = AuctionSite.DEFAULT;
        List<Statement> script =
                Stream.concat(Topic.ROW.script().stream(), Nexmark.declarations().stream())
                        .toList();
        Duration retention =
                switch (name) {
                    case "q3", "q23" -> site.personLifetime();
                    case "q15", "q16" -> Duration.ofDays(1);
                    default -> site.auctionLifetime();
                };
        return new LiveQuery(
                name,
                Contender.of(name, feeds, script, trial -> trial.select(query.sql())),
                Duration.ofMillis((long) (events * 1_000 / site.eventsPerSecond())),
                retention,
                // Flink takes this Top-1 for insert-only, and retracts no row that it replaces.
                name.equals("q9"));
    }

    /** The sink gets every kind of change, as upserts cannot be summed. */
    private static LiveQuery wideOrders(long changes) {
        int days = (int) Math.max(1, changes / CHANGES_PER_ORDER / CDC_ORDERS_PER_DAY);
        List<Statement> script = WideOrders.script();
        String insert = script.get(script.size() - 1).sql();
        return new LiveQuery(
                "wide join",
                Contender.of(
                        "wide join",
                        new ShopLog(1, days, CDC_ORDERS_PER_DAY),
                        script.subList(0, script.size() - 1),
                        trial -> trial.select(insert.substring(insert.indexOf("SELECT")))),
                Duration.ofDays(days),
                Duration.ofDays(7));
    }
}
