package dev.weir.random;

import dev.weir.random.RandomStreams.Stream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** One seeded query over the tables of a script, with its own options. */
final class RandomQuery {
    private final long seed;
    private final Dice dice;
    private final RandomScript script;
    private final RandomStreams streams;
    private final Map<String, String> options = new TreeMap<>();
    private final String sql;

    RandomQuery(long seed, RandomScript script, List<Map<String, String>> declarations) {
        this.seed = seed;
        this.script = script;
        dice = new Dice("query", seed);
        streams = new RandomStreams(dice, script);
        sql = query();
        options.put("weir.late-rows", "drop");
        options.put("weir.on-violation", "drop");
        options.put("weir.allowed-lateness", dice.pick("0 s", "0 s", "0 s", "2 h"));
        options.put("weir.flush-interval", dice.pick("0 ms", "1 h"));
        int rarity = dice.pick(1, 2, 2, 100);
        declarations.stream().filter(group -> dice.oneIn(rarity)).forEach(options::putAll);
        if (dice.oneIn(6)) {
            options.put("table.exec.mini-batch.enabled", "true");
            options.put("table.exec.mini-batch.allow-latency", dice.pick("1 s", "1 h"));
            options.put("table.exec.mini-batch.size", dice.pick("3", "100"));
            options.put("table.optimizer.distinct-agg.split.enabled", dice.pick("false", "true"));
        }
    }

    long seed() {
        return seed;
    }

    Map<String, String> options() {
        return options;
    }

    boolean reads(String table) {
        return streams.reads(table);
    }

    String forFlink() {
        return Dialects.flink(sql);
    }

    String forDuckDb() {
        return Dialects.duckDb(sql);
    }

    /**
     * Where rows are late, only an operator that reads the tables may drop any. What one above it
     * dropped would be no row of a table, and could not be left out of the oracle's input.
     */
    private String query() {
        boolean isFlat = script.hasLateRows();
        return switch (dice.between(0, 9)) {
            case 0, 1 -> above(pairTotals());
            case 2, 3, 4, 5 -> above(groups(streams.stream(isFlat ? 0 : dice.pick(0, 1, 1, 1))));
            case 6 -> totalsByK(streams.stream(1));
            default -> rows(streams.stream(isFlat ? 1 : dice.pick(1, 1, 2)));
        };
    }

    private String rows(Stream input) {
        Stream last = dice.oneIn(6) ? streams.keyedJoin(input) : input;
        return "SELECT %s FROM %s t"
                .formatted(
                        dice.pick("id, k, v, " + small("x") + ", ts, due", "id, v, ts", "k, v"),
                        last.sql());
    }

    private String totalsByK(Stream input) {
        return "SELECT k, COUNT(*), SUM(v), %s FROM %s t GROUP BY k"
                .formatted(small("MAX(x)"), input.sql());
    }

    /** Has the columns g, k, n and m. */
    private String groups(Stream input) {
        String key = streams.closingKey();
        if (dice.oneIn(6)) {
            return "SELECT DISTINCT %s AS g, k, MOD(v, 3) AS n, 0 AS m FROM %s t"
                    .formatted(key, input.sql());
        }
        String count =
                dice.pick(
                        "COUNT(*)",
                        "SUM(v)",
                        "COUNT(DISTINCT v)",
                        "MAX(v)",
                        "COUNT(*) FILTER (WHERE v > 3)");
        String measure =
                dice.pick("SUM(" + small("x") + ")", small("MIN(x)"), "MIN(v)", "COUNT(due)");
        String group = key;
        if (input.hasRowtime()
                && script.suitsFlinksTimeOperators()
                && !script.tables().times().isZoned()
                && dice.oneIn(3)) {
            String start = "time_bucket(INTERVAL '3' HOUR, ts)";
            key = Dialects.of("TUMBLE_START(ts, INTERVAL '3' HOUR)", start);
            group = Dialects.of("TUMBLE(ts, INTERVAL '3' HOUR)", start);
        }
        return "SELECT %s AS g, k, %s AS n, %s AS m FROM %s t GROUP BY %s, k"
                .formatted(key, count, measure, input.sql(), group);
    }

    /** A join that a synopsis can run, with the columns of {@link #groups}. */
    private String pairTotals() {
        String from =
                " FROM %s l, %s r WHERE %s"
                        .formatted(
                                streams.tables().sql(),
                                streams.tables().sql(),
                                dice.pick(
                                        "l.k = r.k",
                                        "l.k = r.k AND l.k BETWEEN 0 AND 2",
                                        "l.k < r.k AND l.k >= 0 AND r.k <= 3",
                                        "l.id = r.id"));
        if (dice.oneIn(3)) {
            return "SELECT DISTINCT MOD(l.v, 2) AS g, l.k, MOD(r.v, 3) AS n, 0 AS m"
                    + from
                    + dice.pick("", " AND l.x < r.x", " AND l.ts > r.due", " AND l.v > r.v + 9");
        }
        List<String> sums =
                new ArrayList<>(
                        List.of(
                                "SUM(l.x - r.x)",
                                "SUM(CASE WHEN r.v > 0 THEN l.x - r.x END)",
                                small("MAX(r.x)")));
        if (script.tables().base() < 1e100) {
            sums.addAll(List.of("SUM((l.x - r.x) * (l.x - r.x))", "SUM((l.x - r.x) * l.v)"));
        }
        return "SELECT MOD(r.v, 2) AS g, l.k, %s AS n, %s AS m%s GROUP BY MOD(r.v, 2), l.k"
                .formatted(
                        dice.pick("COUNT(*)", "SUM(l.v * r.v)", "MIN(l.v)"), dice.pick(sums), from);
    }

    private String above(String groups) {
        String query =
                switch (dice.between(0, 9)) {
                    case 0, 1 ->
                            "SELECT g, k, n, m FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY g"
                                    + " ORDER BY n DESC, k) AS place FROM (%s) u) WHERE place "
                                    + dice.pick("= 1", "<= 2");
                    case 2 -> "SELECT g, COUNT(*), SUM(n), MAX(m) FROM (%s) u GROUP BY g";
                    case 3 ->
                            "SELECT g, u.k, n, m, w FROM (%s) u "
                                    + dice.pick("JOIN", "LEFT JOIN")
                                    + " d ON u.k = d.k";
                    default -> "%s";
                };
        return query.formatted(groups);
    }

    /** An exact difference, which shows the last digits of a large value. */
    private String small(String value) {
        return value + " - " + String.format(Locale.ROOT, "%.0e", script.tables().base());
    }
}
