package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.DuckDb;
import dev.weir.testing.Session;
import dev.weir.testing.Shop;
import dev.weir.testing.TestTable;
import java.util.List;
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

    static IntStream seeds() {
        int first = Integer.getInteger("weir.first-seed", 0);
        return IntStream.range(first, first + Integer.getInteger("weir.seeds", 20));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void equalsDuckDb(int seed) throws Exception {
        Random random = new Random(seed * 104_729L);
        String from = "o " + pick(random, KINDS) + " p ON " + condition(random, "o", "p");
        String upper = condition(random, pick(random, List.of("o", "p")), "s");
        String query =
                random.nextInt(4) == 0
                        ? "SELECT o.id, p.id, p.v FROM "
                                + from
                                + " WHERE "
                                + pick(random, List.of("", "NOT "))
                                + "EXISTS (SELECT 1 FROM s WHERE "
                                + upper
                                + ")"
                        : "SELECT o.id, p.id, p.v, s.id FROM "
                                + from
                                + " "
                                + pick(random, KINDS)
                                + " s ON "
                                + upper;
        List<TestTable> tables = Shop.tables(seed, 150);
        Session session =
                new Session()
                        .set("weir.late-rows", "fail")
                        .set("weir.allowed-lateness", pick(random, List.of("0 s", "0 s", "7 s")))
                        .set("pipeline.auto-watermark-interval", "1 ms")
                        .set("parallelism.default", Integer.toString(1 + random.nextInt(2)))
                        .create(tables);
        if (random.nextBoolean()) {
            session.set("weir.tables.o.unique", "id").set("weir.tables.s.unique", "id");
        }
        try (DuckDb oracle = new DuckDb(tables)) {
            assertThat(session.run(query).rows()).as(query).isEqualTo(oracle.answer(query).rows());
        }
    }

    private static String condition(Random random, String first, String second) {
        boolean swaps = random.nextBoolean();
        String a = swaps ? second : first;
        String b = swaps ? first : second;
        int low = random.nextInt(-30, 20);
        String band =
                switch (random.nextInt(6)) {
                    case 0 -> "%2$s.ts BETWEEN %1$s.ts AND %1$s.due";
                    case 1 -> "%2$s.ts > " + shifted(low);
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
