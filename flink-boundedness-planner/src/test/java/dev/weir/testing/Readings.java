package dev.weir.testing;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.flink.types.Row;

/** Seeded rows of many types, which span months and arrive out of order but never late. */
public final class Readings {
    public static final Duration WATERMARK_DELAY = Duration.ofHours(10);

    private static final LocalDateTime START = LocalDateTime.of(2023, 12, 27, 0, 0);

    private Readings() {}

    /** The table {@code r}, with the event time {@code ts} and the processing time {@code pt}. */
    public static TestTable table(long seed, int size, boolean hasTies) {
        Random random = new Random(seed);
        List<Row> rows = new ArrayList<>();
        LocalDateTime now = START;
        for (int id = 0; id < size; id++) {
            now = now.plusHours(random.nextInt(50) == 0 ? 200 : 3L * random.nextInt(4));
            LocalDateTime time =
                    now.plusHours(3L * random.nextInt(4)).plusNanos(hasTies ? 0 : id * 1_000_000L);
            Row row =
                    Row.of(
                            id,
                            time,
                            random.nextInt(4),
                            (long) random.nextInt(-100, 100),
                            BigDecimal.valueOf(random.nextInt(-9_999, 9_999), 2),
                            random.nextInt(-400, 400) / 8.0,
                            "s" + random.nextInt(30),
                            random.nextBoolean(),
                            time.toLocalDate().plusDays(random.nextInt(9)));
            for (int field = 2; field < row.getArity(); field++) {
                row.setField(field, random.nextInt(8) == 0 ? null : row.getField(field));
            }
            rows.add(row);
        }
        return TestTable.of(
                        "r",
                        "id INT NOT NULL, ts TIMESTAMP(3), k INT, v BIGINT, d DECIMAL(10, 2), x"
                                + " DOUBLE, s STRING, b BOOLEAN, due DATE")
                .with("pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '10' HOUR")
                .holding(rows);
    }
}
