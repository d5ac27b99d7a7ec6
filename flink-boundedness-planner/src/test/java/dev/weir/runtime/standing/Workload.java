package dev.weir.runtime.standing;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.table.types.utils.TypeConversions;
import org.apache.flink.types.Row;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/** Rows of two tables, commands, and the answers that DuckDB gives to them. */
final class Workload {
    static final long START = Instant.parse("2024-01-01T00:00:00Z").toEpochMilli();
    static final long RETENTION = 60_000;

    /** How far a row can be behind an earlier one without being late. */
    static final long DISORDER = 3_000;

    static final List<String> TEXTS = List.of("", "a", "ab", "b", "it's", "Zürich \"東\"\n");
    static final List<String> TABLES = List.of("a", "b");
    static final ObjectMapper JSON = new ObjectMapper();

    private static final String COLUMNS =
            "ts TIMESTAMP(3), k INT, n BIGINT, d DECIMAL(%s), x DOUBLE, s STRING, t TIMESTAMP(%s),"
                    + " born DATE, f BOOLEAN";
    static final List<String> SCHEMAS =
            List.of(COLUMNS.formatted("10, 2", 6), COLUMNS.formatted("24, 3", 3));

    final List<List<Row>> rows = List.of(new ArrayList<>(), new ArrayList<>());
    final List<String> commands = new ArrayList<>();

    /** The rows depend only on the seed, as the committed savepoint needs. */
    Workload(long seed, int seconds) {
        Random random = new Random(seed);
        for (int table = 0; table < 2; table++) {
            for (int second = 0; second < seconds; second += random.nextInt(3 + table)) {
                rows.get(table)
                        .add(row(random, table, START + 1000L * (second - random.nextInt(4))));
            }
        }
    }

    private static Row row(Random random, int table, long time) {
        LocalDateTime ts = LocalDateTime.ofInstant(Instant.ofEpochMilli(time), ZoneOffset.UTC);
        Row row =
                Row.of(
                        ts,
                        random.nextInt(5),
                        (long) random.nextInt(7) - 2,
                        BigDecimal.valueOf(random.nextInt(20) - 4, 0)
                                .multiply(new BigDecimal("0.25")),
                        (random.nextInt(12) - 3) / 2.0,
                        TEXTS.get(random.nextInt(TEXTS.size())),
                        ts.plusSeconds(random.nextInt(5))
                                .plusNanos(table == 0 ? 1000 * random.nextInt(2) : 0),
                        ts.toLocalDate().plusDays(random.nextInt(3) - 1),
                        random.nextBoolean());
        for (int field = 1; field < row.getArity(); field++) {
            if (random.nextInt(8) == 0) {
                row.setField(field, null);
            }
        }
        return row;
    }

    /** Adds commands in the order of their times, some of which are equal or after the last row. */
    Workload withRandomCommands(Random random, int seconds) {
        RandomQueries queries = new RandomQueries(random);
        for (int second = 0; second < seconds + 20; second += random.nextInt(3)) {
            String id = "q" + random.nextInt(6);
            int choice = random.nextInt(10);
            if (choice >= 3) {
                command(second, "invoke", id);
                continue;
            }
            if (choice > 0) {
                command(second, "drop", id);
            }
            int begin = second - random.nextInt(70);
            String window =
                    switch (random.nextInt(4)) {
                        case 0 -> "\"begin\": \"%s\"".formatted(at(begin));
                        case 1 ->
                                "\"begin\": \"%s\", \"end\": \"%s\""
                                        .formatted(at(begin), at(begin + random.nextInt(60)));
                        default -> "\"last\": \"%d s\"".formatted(10 * random.nextInt(1, 8));
                    };
            register(second, id, queries.next(), window);
        }
        return this;
    }

    Workload register(int second, String id, String sql, String window) {
        commands.add(
                "{\"at\": \"%s\", \"register\": \"%s\", \"sql\": %s, %s}"
                        .formatted(at(second), id, JSON.valueToTree(sql), window));
        return this;
    }

    Workload command(int second, String verb, String id) {
        commands.add("{\"at\": \"%s\", \"%s\": \"%s\"}".formatted(at(second), verb, id));
        return this;
    }

    static String at(int second) {
        return print(START + 1000L * second);
    }

    static String print(long time) {
        return Instant.ofEpochMilli(time).toString().replace('T', ' ').replace("Z", "");
    }

    static long timeOf(Row row) {
        return row.<LocalDateTime>getFieldAs(0).toInstant(ZoneOffset.UTC).toEpochMilli();
    }

    static long timeOf(JsonNode command, String field) {
        return Instant.parse(command.get(field).asText().replace(' ', 'T') + "Z").toEpochMilli();
    }

    /** Checks answers that come in the order of the commands, and returns how many had rows. */
    int verify(List<String> answers) throws Exception {
        List<JsonNode> all = new ArrayList<>();
        for (String command : commands) {
            all.add(JSON.readTree(command));
        }
        Map<Integer, Expected> expected = new TreeMap<>();
        Map<String, JsonNode> registered = new HashMap<>();
        try (Connection duck = load()) {
            for (int i :
                    IntStream.range(0, all.size())
                            .boxed()
                            .sorted(Comparator.comparing(n -> timeOf(all.get(n), "at")))
                            .toList()) {
                JsonNode command = all.get(i);
                String verb =
                        Stream.of("register", "invoke", "drop")
                                .filter(command::has)
                                .findAny()
                                .orElseThrow();
                String id = command.get(verb).asText();
                String start = command.get("at").asText() + " " + id;
                JsonNode query = registered.get(id);
                if (verb.equals("register") == (query != null)) {
                    expected.put(i, new Expected(start + " error", List.of(), command));
                } else if (verb.equals("register")) {
                    registered.put(id, command);
                } else if (verb.equals("drop")) {
                    registered.remove(id);
                } else {
                    expected.put(
                            i,
                            ask(duck, start, Objects.requireNonNull(query), timeOf(command, "at")));
                }
            }
        }
        Iterator<String> given = answers.iterator();
        for (Expected each : expected.values()) {
            assertThat(given).as("an answer for " + each.head()).hasNext();
            compare(JSON.readTree(given.next()), each);
        }
        assertThat(given).isExhausted();
        return (int) expected.values().stream().filter(each -> !each.rows().isEmpty()).count();
    }

    private record Expected(String head, List<String> rows, JsonNode source) {}

    private static void compare(JsonNode answer, Expected expected) {
        String outcome = answer.has("error") ? "error" : answer.get("complete").asText();
        assertThat(answer.get("at").asText() + " " + answer.get("query").asText() + " " + outcome)
                .as("%s for %s", answer.path("error"), expected.source())
                .isEqualTo(expected.head());
        List<String> found = new ArrayList<>();
        for (JsonNode row : answer.path("rows")) {
            List<String> cells = new ArrayList<>();
            row.forEach(
                    cell ->
                            cells.add(
                                    cell.isNumber() ? normal(cell.numberValue()) : cell.asText()));
            found.add(cells.toString());
        }
        assertThat(found.stream().sorted().toList())
                .as("%s: %s", expected.head(), expected.source())
                .isEqualTo(expected.rows());
    }

    private static Expected ask(Connection duck, String head, JsonNode query, long now)
            throws SQLException {
        long start =
                query.has("last")
                        ? now - TimeUtils.parseDuration(query.get("last").asText()).toMillis()
                        : timeOf(query, "begin");
        long end = query.has("end") ? Math.min(now, timeOf(query, "end")) : now;
        String window =
                " WHERE ts > '%s' AND ts <= '%s')"
                        .formatted(print(Math.max(start, now - RETENTION)), print(end));
        String sql =
                "WITH a AS (FROM all_a"
                        + window
                        + ", b AS (FROM all_b"
                        + window
                        + " "
                        + query.get("sql").asText();
        List<String> found = new ArrayList<>();
        try (Statement statement = duck.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            int width = result.getMetaData().getColumnCount();
            while (result.next()) {
                List<String> cells = new ArrayList<>();
                for (int i = 1; i <= width; i++) {
                    Object cell = result.getObject(i);
                    cells.add(
                            normal(
                                    cell instanceof java.sql.Timestamp
                                            ? result.getObject(i, LocalDateTime.class)
                                            : cell));
                }
                found.add(cells.toString());
            }
        }
        found.sort(null);
        return new Expected(head + " " + (start >= now - RETENTION), found, query);
    }

    private static String normal(@Nullable Object cell) {
        if (cell instanceof Number) {
            return new BigDecimal(cell.toString())
                    .round(new MathContext(12))
                    .stripTrailingZeros()
                    .toPlainString();
        }
        return cell instanceof LocalDateTime time
                ? DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time).replace('T', ' ')
                : String.valueOf(cell);
    }

    private Connection load() throws SQLException {
        Connection duck = DriverManager.getConnection("jdbc:duckdb:");
        for (int table = 0; table < 2; table++) {
            String name = "all_" + TABLES.get(table);
            StringJoiner values = new StringJoiner(", ");
            for (Row row : rows.get(table)) {
                values.add(
                        IntStream.range(0, row.getArity())
                                .mapToObj(row::getField)
                                .map(
                                        cell ->
                                                cell == null
                                                        ? "NULL"
                                                        : "'"
                                                                + normal(cell).replace("'", "''")
                                                                + "'")
                                .collect(Collectors.joining(", ", "(", ")")));
            }
            try (Statement statement = duck.createStatement()) {
                statement.execute("SET threads = 1");
                statement.execute(
                        "CREATE TABLE %s (%s)"
                                .formatted(
                                        name,
                                        SCHEMAS.get(table)
                                                .replaceAll("TIMESTAMP\\(.\\)", "TIMESTAMP")));
                statement.execute("INSERT INTO " + name + " VALUES " + values);
            }
        }
        return duck;
    }

    static DataType typeOf(String columns) {
        return TypeConversions.fromLogicalToDataType(
                LogicalTypeParser.parse("ROW<" + columns + ">", Workload.class.getClassLoader()));
    }
}
