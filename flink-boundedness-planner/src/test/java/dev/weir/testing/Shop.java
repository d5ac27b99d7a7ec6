package dev.weir.testing;

import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.apache.flink.types.Row;

/**
 * Seeded orders {@code o}, payments {@code p} and shipments {@code s}, which arrive out of order
 * but never late. An order's id is unique. Its payments come from 10 s before it to 60 s after, and
 * some name an order that does not exist.
 */
public final class Shop {
    public static final Duration WATERMARK_DELAY = Duration.ofSeconds(5);

    private static final LocalDateTime START = LocalDateTime.of(2024, 2, 29, 23, 50);
    private static final String COLUMNS =
            "id INT, k INT, v BIGINT, seq BIGINT, ts TIMESTAMP(3), due TIMESTAMP(3)";
    private static final int DISORDER_MILLIS = 4_000;

    private Shop() {}

    public static List<TestTable> tables(long seed, int orders) {
        Random random = new Random(seed);
        List<Row> placed = new ArrayList<>();
        List<Row> paid = new ArrayList<>();
        List<Row> shipped = new ArrayList<>();
        long millis = 0;
        for (int id = 0; id < orders; id++) {
            // Whole seconds put many pairs exactly on a bound, and the rest just beside it.
            millis =
                    (millis / 1_000 + random.nextInt(8)) * 1_000
                            + (random.nextInt(3) == 0 ? random.nextInt(3) : 0);
            if (random.nextInt(10) > 0) {
                placed.add(row(random, id, millis));
            }
            for (int more = random.nextInt(3); more > 0; more--) {
                paid.add(
                        row(
                                random,
                                random.nextInt(20) == 0 ? null : id,
                                millis + 1_000L * random.nextInt(-10, 61)));
            }
            shipped.add(row(random, id, millis + 1_000L * random.nextInt(90)));
        }
        return List.of(
                table("o", placed, random), table("p", paid, random), table("s", shipped, random));
    }

    private static Row row(Random random, Integer id, long millis) {
        LocalDateTime time = START.plusNanos(millis * 1_000_000);
        return Row.of(
                id,
                random.nextInt(12) == 0 ? null : random.nextInt(8),
                random.nextInt(12) == 0 ? null : (long) random.nextInt(-100, 100),
                millis / 1_000,
                time,
                random.nextInt(12) == 0 ? null : time.plusSeconds(random.nextInt(-5, 40)));
    }

    private static TestTable table(String name, List<Row> rows, Random random) {
        record Arrival(LocalDateTime time, Row row) {}
        return TestTable.of(name, COLUMNS)
                .with("WATERMARK FOR ts AS ts - INTERVAL '5' SECOND")
                .holding(
                        rows.stream()
                                .map(
                                        row ->
                                                new Arrival(
                                                        row.<LocalDateTime>getFieldAs(4)
                                                                .plusNanos(
                                                                        random.nextInt(
                                                                                        DISORDER_MILLIS)
                                                                                * 1_000_000L),
                                                        row))
                                .sorted(Comparator.comparing(Arrival::time))
                                .map(Arrival::row)
                                .toList());
    }
}
