package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.DuckDb;
import dev.weir.testing.PlannedQuery;
import dev.weir.testing.Session;
import dev.weir.testing.Shop;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded chains of any join kinds and bands. The upper join reads times that the lower one has
 * delayed.
 */
class RandomChainsITCase {
    private static final List<String> KINDS =
            List.of("JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN");

    private static final int QUERIES_PER_SEED = 10;

    static IntStream seeds() {
        int first = Integer.getInteger("weir.first-seed", 0);
        return IntStream.range(first, first + Integer.getInteger("weir.seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void evictsAndEqualsDuckDb(int seed) throws Exception {
        Random random = new Random(seed * 104_729L);
        List<TestTable> tables = Shop.tables(seed, 150);
        Session session =
                new Session()
                        .set("weir.late-rows", "fail")
                        .set("parallelism.default", Integer.toString(1 + seed % 2));
        if (seed % 2 == 0) {
            session.set("weir.tables.o.unique", "id").set("weir.tables.s.unique", "id");
        }
        try (SteppedJob job = new SteppedJob(session, tables.toArray(TestTable[]::new));
                DuckDb oracle = new DuckDb(tables)) {
            Map<String, PlannedQuery> chains = new LinkedHashMap<>();
            while (chains.size() < QUERIES_PER_SEED) {
                session.set("weir.allowed-lateness", pick(random, List.of("0 s", "0 s", "7 s")));
                chains.computeIfAbsent(query(random), job::add);
            }
            job.start().sendInTurns(tables, Shop.WATERMARK_DELAY).settle();
            chains.forEach(
                    (query, chain) ->
                            assertThat(chain.operators()).as(query).contains("SlidingJoin"));
            // Before the end of input, only a watermark can have evicted a row. A join that bounds
            // one side stores none of its rows if the other input happens to run ahead.
            assertThat(chains.values())
                    .filteredOn(chain -> chain.metric("numRowsEvicted") > 0)
                    .hasSizeGreaterThan(QUERIES_PER_SEED / 2);
            assertThat(chains.values())
                    .filteredOn(
                            chain -> Collections.frequency(chain.operators(), "SlidingJoin") == 2)
                    .as("chains in which both joins are Weir's")
                    .isNotEmpty();
            job.finish();
            for (var chain : chains.entrySet()) {
                assertThat(chain.getValue().answer().rows())
                        .as(chain.getKey())
                        .isEqualTo(oracle.answer(chain.getKey()).rows());
            }
        }
    }

    private static String query(Random random) {
        String kind = pick(random, KINDS);
        // An outer join that can evict from one side only stays Flink's.
        String from = "o " + kind + " p ON " + condition(random, "o", "p", !kind.equals("JOIN"));
        String upper = condition(random, pick(random, List.of("o", "p")), "s", false);
        return random.nextInt(4) == 0
                ? "SELECT o.id, p.id, p.v FROM %s WHERE %sEXISTS (SELECT 1 FROM s WHERE %s)"
                        .formatted(from, pick(random, List.of("", "NOT ")), upper)
                : "SELECT o.id, p.id, p.v, s.id FROM %s %s s ON %s"
                        .formatted(from, pick(random, KINDS), upper);
    }

    private static String condition(
            Random random, String first, String second, boolean needsBothEnds) {
        boolean swaps = random.nextBoolean();
        String a = swaps ? second : first;
        String b = swaps ? first : second;
        int low = random.nextInt(-30, 20);
        String band =
                switch (random.nextInt(needsBothEnds ? 1 : 0, 6)) {
                    case 1 -> "%2$s.ts BETWEEN %1$s.ts AND %1$s.due";
                    case 0 -> "%2$s.ts > " + shifted(low);
                    case 2 -> "%2$s.ts > " + shifted(low) + " AND %2$s.ts < %1$s.due";
                    default ->
                            "%2$s.ts BETWEEN "
                                    + shifted(low)
                                    + " AND "
                                    + shifted(low + random.nextInt(40));
                };
        String key =
                pick(
                        random,
                        List.of(
                                "%1$s.k = %2$s.k",
                                "%1$s.id = %2$s.id",
                                "%1$s.k = %2$s.k AND %1$s.v < %2$s.v",
                                "%1$s.id = %2$s.id AND %1$s.v > 0"));
        return (key + " AND " + band).formatted(a, b);
    }

    private static String shifted(int seconds) {
        return "%1$s.ts "
                + (seconds < 0 ? "-" : "+")
                + " INTERVAL '"
                + Math.abs(seconds)
                + "' SECOND";
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
