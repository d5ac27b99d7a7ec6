package dev.weir.random;

import java.util.ArrayList;
import java.util.List;

/**
 * Seeded subqueries that all have the columns of an {@link Event}, so that any can stand below any
 * other. None has an answer that depends on the order of arrival.
 */
final class RandomStreams {
    private static final List<String> JOINS =
            List.of("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN");
    private static final String RANKED =
            "(SELECT "
                    + Event.COLUMNS
                    + " FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) AS place"
                    + " FROM %s t) WHERE place %s)";

    /**
     * @param hasRowtime whether ts is still a time attribute, and the rows are only inserted
     * @param hasUniqueTimes whether ts alone orders the rows
     */
    record Stream(String sql, boolean hasRowtime, boolean hasUniqueTimes) {}

    /**
     * @param isInterval whether Flink takes it for an interval join, which passes rowtime on
     */
    record Condition(String sql, boolean isInterval) {}

    private final Dice dice;
    private final RandomScript script;
    private final Times times;
    private final List<String> unread = new ArrayList<>(RandomTables.STREAMS);

    RandomStreams(Dice dice, RandomScript script) {
        this.dice = dice;
        this.script = script;
        times = script.tables().times();
    }

    boolean reads(String table) {
        return !unread.contains(table);
    }

    /** Tables under so many operators. */
    Stream stream(int depth) {
        if (depth == 0) {
            return tables();
        }
        Stream input = withoutUpdatingRowtime(stream(depth - 1));
        return switch (dice.between(0, 13)) {
            case 0, 1, 2 -> input.hasRowtime() ? over(input) : join(input);
            case 3, 4 -> exists(input);
            case 5 -> canDeduplicate(input) ? deduplication(input) : topN(input);
            case 6 -> topN(input);
            case 7 -> hours(input);
            default -> join(input);
        };
    }

    /** Flink would plan an interval join on the rowtime of a Top-N, and then refuse its updates. */
    private Stream withoutUpdatingRowtime(Stream input) {
        if (!input.sql().contains("ROW_NUMBER")) {
            return input;
        }
        String plain = Dialects.of("CAST(ts AS " + times.type() + ")", "ts");
        return new Stream(
                "(SELECT id, k, v, x, %s AS ts, due FROM %s t)".formatted(plain, input.sql()),
                false,
                false);
    }

    Stream tables() {
        String table = table();
        return switch (dice.between(0, 11)) {
            case 0 ->
                    new Stream(
                            "(SELECT * FROM %s WHERE %s)"
                                    .formatted(
                                            table, dice.pick("v > 0", "k <> 1", "MOD(id, 3) > 0")),
                            true,
                            table.equals("c"));
            case 1 ->
                    unread.size() > 1
                            ? new Stream(
                                    "(SELECT * FROM %s UNION ALL SELECT * FROM %s)"
                                            .formatted(table, table()),
                                    true,
                                    false)
                            : new Stream(table, true, table.equals("c"));
            default -> new Stream(table, true, table.equals("c"));
        };
    }

    /** A late row of a table that is read twice could be dropped on one side only. */
    private String table() {
        boolean mayRepeat = unread.isEmpty() || (!script.hasLateRows() && dice.oneIn(6));
        String table = dice.pick(mayRepeat ? RandomTables.STREAMS : unread);
        unread.remove(table);
        return table;
    }

    Stream keyedJoin(Stream input) {
        return new Stream(
                "(SELECT l.id, l.k, l.v + d.w AS v, l.x, l.ts, l.due FROM %s l %s d ON l.k = d.k)"
                        .formatted(input.sql(), dice.pick("JOIN", "LEFT JOIN")),
                false,
                false);
    }

    private Stream join(Stream input) {
        boolean swaps = dice.oneIn(3);
        Stream other = tables();
        String kind = dice.pick(JOINS);
        Condition on = condition();
        String timed = dice.pick("l", "l", "r");
        boolean isPadded =
                kind.startsWith("FULL") || kind.startsWith(timed.equals("l") ? "RIGHT" : "LEFT");
        return new Stream(
                "(SELECT %s.id, %s.k, COALESCE(l.v, 50) + 100 * COALESCE(r.v, 50) AS v, %s.x, %s.ts, %s.due FROM %s l %s %s r ON %s)"
                        .formatted(
                                side(),
                                side(),
                                side(),
                                timed,
                                side(),
                                (swaps ? other : input).sql(),
                                kind,
                                (swaps ? input : other).sql(),
                                on.sql()),
                input.hasRowtime() && on.isInterval() && !isPadded,
                false);
    }

    private Stream exists(Stream input) {
        boolean swaps = dice.oneIn(4);
        Stream other = tables();
        String condition =
                dice.oneIn(6)
                        ? "l.k = r.k AND " + dice.pick("r.v > l.v", "r.x <= l.x", "r.ts < l.due")
                        : condition().sql();
        return new Stream(
                "(SELECT * FROM %s l WHERE %sEXISTS (SELECT 1 FROM %s r WHERE %s))"
                        .formatted(
                                (swaps ? other : input).sql(),
                                dice.pick("", "NOT "),
                                (swaps ? input : other).sql(),
                                condition),
                false,
                false);
    }

    /** Between the aliases l and r. */
    Condition condition() {
        String key =
                dice.pick(
                        "l.k = r.k",
                        "l.k = r.k",
                        "l.id = r.id",
                        "l.id = r.id",
                        "l.k = r.k AND l.v < r.v",
                        "l.k = r.k AND l.x <= r.x",
                        "l.id = r.id AND l.v > 0");
        int choice = dice.between(0, 19);
        if (choice < 8) {
            return new Condition(key + " AND " + band("r.ts", "l.ts"), true);
        }
        String other =
                switch (choice) {
                    case 8, 9 -> "l.id = r.id";
                    case 10 ->
                            dice.pick("l.k IS NOT DISTINCT FROM r.k", "l.v < r.v")
                                    + " AND "
                                    + band("r.ts", "l.ts");
                    case 11 ->
                            "l.k = r.k AND r.id BETWEEN l.id - 2 AND l.id + " + dice.between(0, 3);
                    default -> key + " AND " + otherTimeCondition();
                };
        return new Condition(other, false);
    }

    private String otherTimeCondition() {
        String bucket = times.bucket(dice);
        return switch (dice.between(0, times.isZoned() ? 8 : 10)) {
            case 0, 1, 2 ->
                    bucket.replace("@", "l.ts")
                            + " = "
                            + bucket.replace("@", dice.pick("r.ts", "r.ts", "r.due"));
            case 3, 4 -> dice.pick("r.ts BETWEEN l.ts AND l.due", "l.ts > r.ts AND l.ts < r.due");
            case 5 ->
                    "r.ts "
                            + dice.pick(">", ">=", "<")
                            + " "
                            + Times.plus("l.ts", dice.between(-6, 6));
            case 6 -> band("r.due", dice.pick("l.ts", "l.due"));
            case 7 -> band("r.ts", times.floor("l.ts", "HOUR"));
            case 8 -> band(times.wallClock("r.ts"), times.wallClock("l.ts"));
            case 9 -> "r.ts BETWEEN l.ts AND l.ts + INTERVAL '1' MONTH";
            default -> {
                String unit = dice.pick("MINUTE", "HOUR");
                String difference =
                        Dialects.of(
                                "TIMESTAMPDIFF(" + unit + ", l.ts, r.ts)",
                                "date_sub('" + unit + "', l.ts, r.ts)");
                int most = unit.equals("HOUR") ? dice.between(1, 3) : 15 * dice.between(1, 12);
                yield dice.pick(
                        difference + " BETWEEN 0 AND " + most, "ABS(" + difference + ") < " + most);
            }
        };
    }

    private String band(String time, String origin) {
        int low = dice.pick(0, 0, dice.between(-16, 4));
        int high = low + dice.between(4, 20);
        return "%s %s %s AND %1$s %s %s"
                .formatted(
                        time,
                        dice.pick(">=", ">=", ">"),
                        Times.plus(origin, low),
                        dice.pick("<=", "<=", "<"),
                        Times.plus(origin, high));
    }

    private Stream over(Stream input) {
        boolean countsRows = input.hasUniqueTimes() && !dice.oneIn(3);
        String before = distance(countsRows, 4, 6) + " PRECEDING";
        String near = distance(countsRows, 1, 3);
        String frame =
                dice.pick(
                        before + " AND CURRENT ROW",
                        before + " AND CURRENT ROW",
                        before + " AND " + near + " PRECEDING",
                        before + " AND " + near + " FOLLOWING",
                        "CURRENT ROW AND " + near + " FOLLOWING",
                        "UNBOUNDED PRECEDING AND " + near + dice.pick(" PRECEDING", " FOLLOWING"));
        return new Stream(
                "(SELECT id, k, %s OVER w AS v, %s AS x, ts, due FROM %s t WINDOW w AS (%sORDER BY ts %s BETWEEN %s))"
                        .formatted(
                                dice.pick(
                                        "SUM(v)",
                                        "SUM(v)",
                                        "COUNT(*)",
                                        "COUNT(x)",
                                        "MIN(v)",
                                        "MAX(v)"),
                                dice.pick("x", "MAX(x) OVER w", "MIN(x) OVER w"),
                                input.sql(),
                                dice.pick("PARTITION BY k ", "PARTITION BY k ", ""),
                                countsRows ? "ROWS" : "RANGE",
                                frame),
                true,
                input.hasUniqueTimes());
    }

    private String distance(boolean countsRows, int least, int greatest) {
        int size = dice.between(least, greatest);
        return countsRows ? Integer.toString(size) : "INTERVAL '" + size + "' HOUR";
    }

    /** Flink's operator holds rows back while it is idle, which makes them late further up. */
    private boolean canDeduplicate(Stream input) {
        return input.hasUniqueTimes()
                && script.suitsFlinksTimeOperators()
                && !script.hasIdleTable();
    }

    private Stream deduplication(Stream input) {
        return new Stream(
                RANKED.formatted(groupKeys(), dice.pick("ts", "ts DESC"), input.sql(), "= 1"),
                false,
                false);
    }

    /** Rows that tie are equal. */
    private Stream topN(Stream input) {
        String order =
                dice.pick(
                        "v DESC, x, id, k, ts, due",
                        "x, v, id, k, ts, due",
                        "ts DESC, id, k, v, x, due",
                        "due, ts, id, k, v, x");
        return new Stream(
                RANKED.formatted(
                        groupKeys(), order, input.sql(), dice.pick("= 1", "<= 1", "<= 2", "= 2")),
                false,
                false);
    }

    private Stream hours(Stream input) {
        return new Stream(
                "(SELECT MIN(id) AS id, k, SUM(v) AS v, MAX(x) AS x, %s AS ts, MAX(due) AS due FROM %s t GROUP BY k, %1$s)"
                        .formatted(times.floor("ts", "HOUR"), input.sql()),
                false,
                false);
    }

    /** Mostly one by which groups can close. */
    String closingKey() {
        return switch (dice.between(0, 9)) {
            case 0, 1 -> "id";
            case 2 -> dice.pick("id / 4", times.bucket(dice).replace("@", "due"));
            default -> times.bucket(dice).replace("@", "ts");
        };
    }

    private String groupKeys() {
        return closingKey() + dice.pick("", ", k");
    }

    private String side() {
        return dice.pick("l", "r");
    }
}
