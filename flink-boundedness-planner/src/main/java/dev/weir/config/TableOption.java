package dev.weir.config;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.ValidationException;

/**
 * One declaration about a table, as it was written.
 *
 * @param table a name that can be qualified
 */
public record TableOption(String key, String table, Kind kind, String column, String value) {
    static final String PREFIX = "weir.tables.";

    private static final Pattern KEY =
            Pattern.compile(Pattern.quote(PREFIX) + "(.+?)\\.fields\\.(.+)\\.([^.]+)");

    /** What is declared. */
    public enum Kind {
        MIN,
        MAX,
        VALUES,
        MAX_DISTINCT;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public static TableOption of(String table, String column, Kind kind, String value) {
        return new TableOption(keyOf(table, column, kind), table, kind, column, value);
    }

    static Optional<TableOption> parse(String key, String value) {
        Matcher parts = KEY.matcher(key.replace("`", ""));
        return Arrays.stream(Kind.values())
                .filter(kind -> parts.matches() && kind.toString().equals(parts.group(3)))
                .findFirst()
                .map(kind -> new TableOption(key, parts.group(1), kind, parts.group(2), value));
    }

    /** The valid keys that a wrong one could have meant. */
    static List<String> keysNear(String key) {
        List<String> words = List.of(key.split("\\.", -1));
        int n = words.size();
        String table =
                n > 5
                        ? String.join(".", words.subList(2, n - 3))
                        : n > 3 ? words.get(2) : "<table>";
        String column = n > 4 ? words.get(n - 2) : "<column>";
        return Arrays.stream(Kind.values()).map(kind -> keyOf(table, column, kind)).toList();
    }

    private static String keyOf(String table, String column, Kind kind) {
        return PREFIX + table + ".fields." + column + "." + kind;
    }

    /** An error that names this option. */
    public ValidationException error(String problem) {
        return new ValidationException("The option '" + key + "' is wrong: " + problem);
    }

    /** The value as a positive number. */
    public long count() {
        return Settings.positive(key, value);
    }

    /** The statement that sets it. */
    public String toSql() {
        return "SET '" + key.replace("'", "''") + "' = '" + value.replace("'", "''") + "';";
    }
}
