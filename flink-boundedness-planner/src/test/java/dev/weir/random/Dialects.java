package dev.weir.random;

import java.util.regex.Pattern;

/** SQL in which a part that Flink and DuckDB spell differently has both spellings. */
final class Dialects {
    private static final Pattern BOTH = Pattern.compile("\\{([^~]*)~([^}]*)}");

    private Dialects() {}

    static String of(String flink, String duckDb) {
        return "{" + flink + "~" + duckDb + "}";
    }

    static String flink(String sql) {
        return BOTH.matcher(sql).replaceAll("$1");
    }

    static String duckDb(String sql) {
        return BOTH.matcher(sql).replaceAll("$2");
    }
}
