package dev.weir.runtime.standing;

import java.util.List;
import java.util.Random;

/** Writes queries on the tables of a {@link Workload}, in what Flink's and DuckDB's SQL share. */
final class RandomQueries {
    private static final List<String> COMPARISONS = List.of("=", "=", "<>", "<", "<=", ">", ">=");
    private static final List<String> NUMBERS = List.of("k", "k", "n", "d", "x");
    private static final List<String> TIMES = List.of("ts", "t", "born");

    private final Random random;
    private List<String> aliases = List.of();

    RandomQueries(Random random) {
        this.random = random;
    }

    String next() {
        if (random.nextBoolean()) {
            aliases = List.of("l");
            return select("FROM " + pick("a", "b") + " l WHERE " + filter(2));
        }
        aliases = List.of("l", "r");
        String on = across() + (random.nextBoolean() ? " AND " + across() : "");
        String from =
                random.nextBoolean()
                        ? "FROM %s l, %s AS r WHERE %s AND %s"
                        : "FROM %s l JOIN %s r ON %s WHERE %s";
        return select(from.formatted(pick("a", "b"), pick("a", "b"), on, filter(1)));
    }

    private String select(String from) {
        String totals =
                "COUNT(*), count(%s), SUM(%s), AVG(%s), MIN(%s), MAX(%s)"
                        .formatted(
                                anyColumn(),
                                number(alias()),
                                number(alias()),
                                anyColumn(),
                                anyColumn());
        String key = anyColumn();
        return switch (random.nextInt(7)) {
            case 0 -> "SELECT * " + from;
            case 1 -> "SELECT DISTINCT " + key + " " + from;
            case 2, 3 -> "SELECT " + totals + " " + from;
            case 4 -> "SELECT " + totals + ", " + key + " " + from + " GROUP BY " + key;
            default ->
                    "SELECT %s AS c, %s, %s %s"
                            .formatted(key, number(alias()), time(alias()), from);
        };
    }

    private String across() {
        String first = alias();
        String second = first.equals("l") ? "r" : "l";
        return switch (random.nextInt(7)) {
            case 0 -> "l.k = r.k";
            case 1 -> "l.s " + pick(COMPARISONS) + " r.s";
            case 2 -> time(first) + " " + pick(COMPARISONS) + " " + time(second);
            case 3 -> "%s.ts BETWEEN %s AND %s".formatted(first, time(second), time(second));
            case 4 -> "(l.k - r.n > 1 OR l.f = r.f)";
            default -> number(first) + " " + pick(COMPARISONS) + " " + number(second);
        };
    }

    private String filter(int depth) {
        if (depth > 0 && random.nextInt(3) > 0) {
            return pick(
                            "(%s AND %s)",
                            "(%s AND %s)", "(%s OR %s)", "NOT (%s AND %s)", "NOT (%s OR %s)")
                    .formatted(filter(depth - 1), filter(depth - 1));
        }
        String table = alias();
        String comparison = " " + pick(COMPARISONS) + " ";
        String not = pick("", "", "NOT ");
        return switch (random.nextInt(11)) {
            case 0 ->
                    table + ".s" + comparison + "'" + pick(Workload.TEXTS).replace("'", "''") + "'";
            case 1 -> number(table) + " " + not + "BETWEEN " + constant() + " AND " + constant();
            case 2 -> anyColumn() + " IS " + not + "NULL";
            case 3 -> table + ".k " + not + "IN (1, 3, " + pick("4", "2.5", "NULL") + ")";
            case 4 -> not + table + ".f";
            case 5 ->
                    time(table)
                            + comparison
                            + "TIMESTAMP '"
                            + Workload.print(Workload.START + 1000L * random.nextInt(200))
                            + "'";
            case 6 -> number(table) + comparison + number(table);
            case 7 -> constant() + comparison + number(table);
            default -> number(table) + comparison + constant();
        };
    }

    private String number(String table) {
        String column = table + "." + pick(NUMBERS);
        return pick(
                column,
                column,
                column,
                column + " + " + constant(),
                column + " - 1",
                "2 * " + column,
                "-" + column);
    }

    private String time(String table) {
        return table
                + "."
                + pick(TIMES)
                + pick(
                        "",
                        " + INTERVAL '3' SECOND",
                        " - INTERVAL '2' SECOND",
                        " + INTERVAL '1' MINUTE");
    }

    private String constant() {
        return pick("0", "1", "2", "3", "-1", "1.5", "2.25", "-0.5", "0.125", "2e0");
    }

    private String anyColumn() {
        return alias() + "." + pick("k", "n", "d", "x", "s", "t", "born", "f");
    }

    private String alias() {
        return pick(aliases);
    }

    private String pick(String... choices) {
        return pick(List.of(choices));
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
