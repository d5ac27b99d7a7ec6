package dev.weir.testing;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

/** Seeded tables and queries over every supported type, predicate, shape and aggregate. */
public final class RandomSql {
    private static final String COLUMNS =
            "i INT, j INT, k BIGINT, t TINYINT, s STRING, u STRING, d DECIMAL(10, 2), w DECIMAL(30,"
                + " 4), dt DATE, ts TIMESTAMP(3), tn TIMESTAMP(6), tm TIME(0), f DOUBLE, g FLOAT, b"
                + " BOOLEAN";
    private static final List<String> ALIASES = List.of("x", "y", "z");
    private static final List<String> COMPARISONS = List.of("<", "<", "<=", ">", ">=", "=", "<>");

    private final Random random;

    /** Whether to use what only Flink does its way: overflow, NaN, integer AVG, old timestamps. */
    private final boolean flinkOnly;

    private int streams;

    public RandomSql(long seed, boolean flinkOnly) {
        this.random = new Random(seed);
        this.flinkOnly = flinkOnly;
        // Neighbouring seeds start with like numbers.
        random.nextLong();
    }

    public List<TestTable> tables(int rows) {
        return Stream.of("r0", "r1", "r2")
                .map(
                        name ->
                                TestTable.of(name, COLUMNS)
                                        .holding(
                                                IntStream.range(0, rows)
                                                        .mapToObj(i -> row())
                                                        .toList()))
                .toList();
    }

    private Row row() {
        int wide = flinkOnly ? Integer.MAX_VALUE : 1_000;
        LocalDateTime early =
                flinkOnly ? LocalDateTime.of(1, 1, 1, 5, 0) : LocalDateTime.of(1999, 1, 1, 5, 0);
        LocalDateTime start = LocalDateTime.of(2020, 1, 1, 0, 0);
        return Row.of(
                cell(() -> random.nextInt(-1, 5), wide, -wide - 1),
                cell(() -> random.nextInt(-20, 20), wide, wide - 1, -wide - 1),
                cell(
                        () -> (long) random.nextInt(-2, 8),
                        flinkOnly ? Long.MAX_VALUE : 1L << 33,
                        flinkOnly ? Long.MIN_VALUE : -1L << 33),
                cell(() -> (byte) random.nextInt(-2, 4), Byte.MAX_VALUE, Byte.MIN_VALUE),
                cell(() -> pick("a", "b", "c", "ab"), "", "a ", "é'"),
                cell(() -> pick("a", "b", "B", "d", "e"), "", "\u4e2d"),
                cell(
                        () -> BigDecimal.valueOf(random.nextInt(-2, 10) * 50L, 2),
                        new BigDecimal("99999999.99")),
                cell(
                        () -> BigDecimal.valueOf(random.nextInt(-2, 18) * 2500L, 4),
                        new BigDecimal("-99999999999999999999.9999")),
                cell(
                        () -> LocalDate.of(2020, 1, 1).plusDays(random.nextInt(5)),
                        LocalDate.of(1, 1, 1),
                        LocalDate.of(9999, 12, 1)),
                cell(
                        () ->
                                start.plusHours(random.nextInt(6))
                                        .plusNanos(random.nextInt(2) * 1_000_000L),
                        early),
                cell(
                        () ->
                                start.plusHours(random.nextInt(6))
                                        .plusNanos(random.nextInt(2) * 1_000L),
                        early,
                        LocalDateTime.of(9999, 1, 1, 1, 1)),
                cell(() -> LocalTime.of(random.nextInt(4), 0), LocalTime.of(23, 59, 59)),
                flinkOnly
                        ? cell(
                                () -> random.nextInt(-2, 6) / 2.0,
                                Double.NaN,
                                -0.0,
                                Double.POSITIVE_INFINITY)
                        : cell(() -> random.nextInt(-2, 6) / 2.0, 1e6),
                cell(() -> random.nextInt(-2, 6) / 2f, flinkOnly ? Float.NEGATIVE_INFINITY : 64f),
                cell(random::nextBoolean, true));
    }

    @SafeVarargs
    private <T> T cell(Supplier<T> usual, T... extremes) {
        int choice = random.nextInt(16);
        return choice == 0 ? null : choice <= 2 ? pick(extremes) : usual.get();
    }

    public String query() {
        streams = random.nextInt(4) == 0 ? 3 : 2;
        int shape = random.nextInt(12);
        boolean hasSubquery = shape == 0 || shape == 1;
        List<String> conditions = new ArrayList<>();
        for (int stream = 1; stream < streams; stream++) {
            conditions.add(link(ALIASES.get(random.nextInt(stream)), ALIASES.get(stream)));
        }
        for (int i = random.nextInt(3); i > 0; i--) {
            conditions.add(random.nextInt(3) == 0 ? link("x", "y") : filter(alias()));
        }
        if (shape == 2) {
            String column = pick("i", "s", "t", "b", "d", "dt");
            return "SELECT x.%s, x.b FROM r0 x WHERE %s INTERSECT SELECT y.%1$s, y.b FROM r1 y"
                    .formatted(column, bound("x", column));
        }
        List<String> from =
                IntStream.range(0, streams)
                        .mapToObj(s -> source(s) + " " + ALIASES.get(s))
                        .toList();
        String where = String.join(" AND ", conditions);
        String body = " FROM " + String.join(", ", from) + " WHERE " + where;
        if (hasSubquery) {
            String inner =
                    " FROM " + String.join(", ", from.subList(1, streams)) + " WHERE " + where;
            body =
                    " FROM "
                            + from.get(0)
                            + (shape == 0 ? " WHERE EXISTS (SELECT 1" : " WHERE x.t IN (SELECT y.t")
                            + inner
                            + ")";
            streams = 1;
        }
        return select(body);
    }

    private String select(String body) {
        List<String> keys = new ArrayList<>();
        StringBuilder bounds = new StringBuilder();
        for (int i = random.nextInt(2); i >= 0; i--) {
            String alias = alias();
            String column = pick("i", "i", "k", "s", "u", "d", "w", "dt", "ts", "tn", "tm", "f");
            boolean isColumn = random.nextInt(3) > 0;
            keys.add(isColumn ? alias + "." + column : boundedExpression(alias));
            bounds.append(isColumn && random.nextInt(5) > 0 ? " AND " + bound(alias, column) : "");
        }
        String list = String.join(", ", keys.stream().distinct().toList());
        String aggregates =
                String.join(
                        ", ",
                        IntStream.rangeClosed(0, random.nextInt(3))
                                .mapToObj(i -> aggregate())
                                .toList());
        return switch (random.nextInt(7)) {
            case 0 -> "SELECT " + list + body + bounds;
            case 1, 2, 3 -> "SELECT DISTINCT " + list + body + bounds;
            // Over no rows, a streaming aggregate returns none.
            case 4 -> "SELECT " + aggregates + body + " HAVING COUNT(*) > 0";
            default ->
                    "SELECT "
                            + list
                            + ", "
                            + aggregates
                            + body
                            + bounds
                            + " GROUP BY "
                            + list
                            + pick("", "", " HAVING COUNT(*) > 2");
        };
    }

    private String source(int stream) {
        return switch (random.nextInt(10)) {
            case 0 -> "r0";
            case 1 ->
                    "(SELECT * FROM r1 WHERE i BETWEEN 0 AND 2 UNION ALL SELECT * FROM r2 WHERE i ="
                            + " 4)";
            case 2 -> "(SELECT DISTINCT * FROM r" + stream + ")";
            default -> "r" + stream;
        };
    }

    private String link(String a, String b) {
        String column = pick("i", "k", "s", "d", "dt", "tn", "f");
        String own = a + "." + column;
        String other = b + "." + column;
        return switch (random.nextInt(12)) {
            case 0, 1, 2 ->
                    own + " = " + other + (random.nextInt(4) > 0 ? " AND " + bound(a, column) : "");
            case 3 -> own + " IS NOT DISTINCT FROM " + other;
            case 4 -> "(" + comparison(a, b) + " OR " + pick(comparison(a, b), filter(b)) + ")";
            case 5 ->
                    pick(
                            "NOT (" + comparison(a, b) + ")",
                            "(" + comparison(a, b) + ") IS NOT TRUE");
            case 6 -> boundedExpression(a, 4) + " = " + b + "." + pick("i", "k", "t");
            case 7 ->
                    pick(
                                    a + ".t + " + b + ".i > 1",
                                    a + ".k = " + b + ".i * -2",
                                    a + ".j = ABS(" + b + ".i)")
                            + " AND "
                            + bound(b, "i");
            case 8 -> own + " " + pick(COMPARISONS) + " " + other + " AND " + bound(a, column);
            default -> comparison(a, b);
        };
    }

    private String comparison(String a, String b) {
        List<String> family =
                pick(
                        List.of(
                                "@.i",
                                "@.j",
                                "@.k",
                                "@.t",
                                "@.j + 3",
                                "@.k - 2",
                                "CAST(@.i AS BIGINT)",
                                "@.j / 4"),
                        List.of("@.i", "@.j", "@.k", "@.t"),
                        List.of("@.i", "@.d", "@.w", "@.d + 1.5"),
                        List.of("@.s", "@.u", "UPPER(@.s)"),
                        List.of("@.ts", "@.tn", "@.ts + INTERVAL '1' HOUR"),
                        List.of("@.dt", "CAST(@.ts AS DATE)"),
                        List.of("@.tm"),
                        List.of("@.b"),
                        List.of("@.f", "@.g", "@.i", "@.d"));
        String operator = pick(COMPARISONS);
        String left = pick(family);
        // Flink cannot plan an equality of timestamps with different precisions.
        String right = operator.equals("=") ? left : pick(family);
        return left.replace("@", a) + " " + operator + " " + right.replace("@", b);
    }

    private String bound(String alias, String column) {
        String test =
                switch (column) {
                    case "i", "k", "t" ->
                            pick(
                                    "@ BETWEEN 0 AND 3",
                                    "@ IN (1, 2, 1000)",
                                    "@ > -2 AND @ < 4.5",
                                    "(@ = 1 OR @ IS NULL)",
                                    "@ + 1 BETWEEN 0 AND 3");
                    case "s", "u" ->
                            pick("@ IN ('a', 'b', 'ab', '')", "@ = 'a'", "@ IN ('a ', 'b')");
                    case "d", "w" -> pick("@ BETWEEN 0 AND 2.005", "@ IN (0.5, 1, 2.25)");
                    case "dt" -> "@ BETWEEN DATE '2020-01-01' AND DATE '2020-01-03'";
                    case "ts", "tn" ->
                            "@ BETWEEN TIMESTAMP '2020-01-01 01:00:00' AND TIMESTAMP '2020-01-01"
                                    + " 01:00:00.001'";
                    case "tm" -> "@ IN (TIME '01:00:00', TIME '02:00:00')";
                    case "f" -> "@ IN (0.5e0, 1e0, 2e0)";
                    default -> "@ IS NOT NULL";
                };
        return test.replace("@", alias + "." + column);
    }

    private String filter(String alias) {
        return pick(
                        "@.j > -8",
                        "@.j <> 3",
                        "@.b",
                        "NOT @.b",
                        "@.s LIKE 'a%'",
                        "@.u <> 'a'",
                        "@.f < 2",
                        "@.k IS NULL",
                        "@.i < @.j",
                        "@.j NOT IN (1, 2)",
                        "MOD(@.j, 2) = 0",
                        "(@.i = 1 AND @.k = 2 OR @.i = 2 AND @.k < 5)",
                        "@.ts < @.tn",
                        "@.b IS NOT TRUE")
                .replace("@", alias);
    }

    private String boundedExpression(String alias) {
        return boundedExpression(alias, 10);
    }

    /** The first four are integers. */
    private String boundedExpression(String alias, int choices) {
        return List.of(
                        "MOD(@.j, 3)",
                        "EXTRACT(HOUR FROM @.ts)",
                        "SIGN(@.j)",
                        "CASE WHEN @.j > 0 THEN 1 WHEN @.b THEN 2 END",
                        "@.b",
                        "@.t",
                        "@.j > 2",
                        "CASE WHEN @.f > 1 THEN 'high' ELSE 'low' END",
                        "EXTRACT(MONTH FROM @.dt)",
                        "MOD(@.d, 2)")
                .get(random.nextInt(choices))
                .replace("@", alias);
    }

    private String aggregate() {
        String call =
                pick(
                        "COUNT(*)",
                        "COUNT(*)",
                        "COUNT(@.s)",
                        "SUM(@.j)",
                        "SUM(@.k)",
                        "SUM(@.d)",
                        "SUM(@.w)",
                        "SUM(@.f)",
                        "AVG(@.f)",
                        "SUM(@.g)",
                        "MIN(@.j)",
                        "MAX(@.k)",
                        "MAX(@.s)",
                        "MIN(@.tn)",
                        "MAX(@.d)",
                        "MAX(@.g)",
                        "COUNT(DISTINCT @.t)",
                        "SUM(DISTINCT MOD(@.j, 3))",
                        "SUM(CAST(@.j AS BIGINT) * #.i)",
                        "SUM(@.d * #.j)",
                        "SUM(@.f * #.g)",
                        "SUM(@.k - #.k)",
                        "COUNT(@.i + #.j)",
                        "SUM(COALESCE(@.i, #.j))",
                        "SUM(IF(@.b, #.j, 0))",
                        "SUM(@.j * #.i + 1)",
                        "SUM(CASE WHEN @.b THEN #.d ELSE 0 END)",
                        "MAX(CAST(@.t AS INT) + #.t)",
                        "SUM(CASE WHEN @.t < #.t THEN @.k END)");
        if (flinkOnly && random.nextInt(4) == 0) {
            call =
                    pick(
                            "AVG(@.j)",
                            "AVG(@.k)",
                            "AVG(@.d)",
                            "AVG(@.t)",
                            "SUM(@.t)",
                            "AVG(@.g)",
                            "AVG(@.k * #.j)");
        }
        String filtered =
                random.nextInt(4) > 0
                        ? call
                        : call + " FILTER (WHERE " + pick(filter(alias()), "@.t < #.t") + ")";
        return filtered.replace("@", alias()).replace("#", alias());
    }

    private String alias() {
        return ALIASES.get(random.nextInt(streams));
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
