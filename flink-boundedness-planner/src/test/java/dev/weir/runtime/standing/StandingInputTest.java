package dev.weir.runtime.standing;

import static dev.weir.runtime.standing.Workload.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.core.standing.Limits;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Commands and queries that are wrong or at an edge. After each, another query is still served. */
class StandingInputTest {
    private static final LocalDateTime FIRST = LocalDateTime.of(2024, 1, 1, 0, 0, 1);

    private final Rig rig = new Rig();

    StandingInputTest() {
        rig.zone = ZoneId.of("Europe/Berlin");
        rig.schemas =
                List.of(
                        "ts TIMESTAMP(3), n BIGINT, x DOUBLE, f FLOAT, s STRING, z"
                                + " TIMESTAMP_LTZ(9), clock TIME(3), raws BYTES",
                        "ts TIMESTAMP(3), n INT, tags ARRAY<INT>");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    SELECT * FROM plain | 'plain' has no event time
                    SELECT * FROM aa | Unknown table 'aa'. Did you mean 'a'?
                    SELECT * FROM elsewhere.a | Unknown table 'elsewhere.a'
                    SELECT clokc FROM a | Unknown column 'clokc'. Did you mean 'clock'?
                    SELECT b.n FROM a | FROM has no table 'b'
                    SELECT n FROM a, b | 'n' is ambiguous
                    SELECT * FROM a, a | Give them aliases
                    SELECT * FROM b | The type of the column 'tags'
                    SELECT 1 FROM a, b, a c | more than two tables
                    SELECT 1 FROM a LEFT JOIN b ON a.n = b.n | LEFT JOIN
                    SELECT 1 FROM a JOIN b USING (n) | USING
                    SELECT 1 FROM (SELECT n FROM a) t | A subquery
                    SELECT n FROM a WHERE n IN (SELECT n FROM b) | A subquery
                    SELECT n FROM a UNION ALL SELECT n FROM b | UNION
                    SELECT n FROM a ORDER BY n | ORDER BY
                    SELECT n FROM a LIMIT 1 | LIMIT
                    SELECT n FROM a GROUP BY n HAVING COUNT(*) > 1 | HAVING
                    SELECT n, COUNT(*) FROM a | 'n' must be in GROUP BY
                    SELECT COUNT(DISTINCT n) FROM a | COUNT(DISTINCT
                    SELECT COUNT(*) FILTER (WHERE n > 0) FROM a | FILTER
                    SELECT SUM(n) OVER () FROM a | OVER
                    SELECT n FROM a WHERE SUM(n) > 1 | An aggregate within a condition
                    SELECT SUM(s) FROM a | needs a number, not a STRING
                    SELECT UPPER(s) FROM a | 'UPPER' is not supported
                    SELECT n / 2 FROM a | '/' is not supported
                    SELECT n FROM a WHERE s LIKE 'a%' | 'LIKE' is not supported
                    SELECT n FROM a WHERE s > 5 | STRING cannot be compared with a NUMBER
                    SELECT n FROM a WHERE n + 1 | is not a condition
                    SELECT n FROM a WHERE ts + 1 > ts | Arithmetic takes
                    SELECT n FROM a WHERE ts > ts - INTERVAL '1' MONTH | months or years
                    SELECT n FROM a WHERE ts > '2024-02-30' | '2024-02-30' is not a time
                    SELECT n FROM a WHERE x > 1e999 | out of range
                    SELECT ts + INTERVAL '99999999999999999999' DAY FROM a | out of range
                    SELECT n FROM a WHERE | does not parse
                    SELECT 'open FROM a | does not parse
                    SELECT 1 FROM a; SELECT 2 FROM a | one statement
                    DROP TABLE a | starts with SELECT, not with 'DROP'
                    CREATE TABLE k WITH ('password' 'secret') | starts with SELECT, not with 'CREATE'
                    SELECT elsewhere.a.n FROM a | FROM has no table 'elsewhere.a'
                    SELECT 1 | without FROM
                    -- nothing | empty
                    """)
    void wrongQueryIsNamed(String sql, String cause) throws Exception {
        assertThat(ask(sql).get(0).path("error").asText()).contains(cause);
    }

    static Stream<Arguments> largeQueries() {
        String where = "SELECT n FROM a WHERE ";
        return Stream.of(
                Arguments.of(where + "(".repeat(20_000) + "n > 0" + ")".repeat(20_000), "nested"),
                Arguments.of(where + "NOT ".repeat(4_000) + "n > 0", "nested"),
                Arguments.of(where + "n" + " + n".repeat(2_000) + " > 0", "nested"),
                Arguments.of(where + "n > " + "- ".repeat(4_000) + "n", "nested"),
                Arguments.of(where + "n > 0" + " OR n > 0".repeat(5_000), "tokens"),
                Arguments.of(where + "n > " + "9".repeat(5_000), "digits"),
                Arguments.of(where + "s = '" + "a".repeat(200_000) + "'", "characters"));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("largeQueries")
    void largeQueryIsRefused(String sql, String cause) throws Exception {
        assertThat(ask(sql).get(0).path("error").asText()).contains("limit", cause);
    }

    @Test
    void longChainIsNotNesting() throws Exception {
        String sql =
                "SELECT COUNT(*) FROM a WHERE "
                        + "(".repeat(30)
                        + "n > 0"
                        + ")".repeat(30)
                        + " AND n <> 1".repeat(1_000);
        assertThat(ask(sql).get(0).path("rows")).hasToString("[[2]]");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            textBlock =
                    """
                    SELECT SUM(n), MAX(n + 1), MIN(-n * 2) FROM a | [[18446744073709551614,9223372036854775808,-18446744073709551614]]
                    SELECT COUNT(*) FROM a WHERE n + 1 > 9223372036854775807 | [[2]]
                    SELECT COUNT(*), SUM(n), AVG(x), MIN(s) FROM a WHERE 1 = 0 | [[0,null,null,null]]
                    SELECT n, COUNT(*) FROM a WHERE FALSE GROUP BY 1 | []
                    SELECT 'all', MAX(n) - MIN(n) + COUNT(*) FROM a | [["all",2]]
                    SELECT n + 1, 2 * (n - 1), 0.5 * COUNT(*) FROM b GROUP BY n | [[8,12,0.5]]
                    SELECT COUNT(*) FROM a, b WHERE a.ts - b.ts < INTERVAL '1' SECOND | [[2]]
                    SELECT x FROM a | [[-0.0],["NaN"]]
                    SELECT SUM(x), MIN(x) FROM a | [["NaN",-0.0]]
                    SELECT COUNT(*) FROM a WHERE x >= 0 | [[1]]
                    SELECT f, clock, raws FROM a WHERE f = 0.1 AND clock > '11:00:00' | [[0.1,"12:00:00.5","AQI="]]
                    SELECT z FROM a WHERE z = TIMESTAMP '2024-01-01 01:00:01.000000001' | [["2024-01-01 01:00:01.000000001"]]
                    SELECT COUNT(*) FROM a WHERE ts + INTERVAL '1 00:01' DAY TO MINUTE = '2024-01-02 00:01:01' | [[2]]
                    SELECT COUNT(*) FROM a WHERE ts - INTERVAL 90 MINUTES = '2023-12-31 22:30:01' | [[2]]
                    SELECT COUNT(*) FROM a WHERE ts + INTERVAL '1' WEEK = '2024-01-08 00:00:01' | [[2]]
                    select S AS name, count(*) from db.A group by name; | [[null,1],["\\"東",1]]
                    SELECT DB.b.n + 1 AS Next_N, COUNT(*) FROM C.DB.B GROUP BY next_n | [[8,1]]
                    SELECT n FROM b WHERE n != 8 AND NOT n != 7 | [[7]]
                    SELECT TIME '12:00:00.0005' FROM b | [["12:00:00.0005"]]
                    SELECT COUNT(*) FROM a WHERE z > '2024-01-01 02:00:01+02' AND z < '2024-01-01 05:30:02 +0530' | [[1]]
                    SELECT SUM(n * 0.10), AVG(n * -0.1), AVG(n - 7) FROM b | [[0.7,-0.7,0.0]]
                    SELECT b.n, 'it''s', NULL FROM c.db.b CROSS JOIN a WHERE s IS NULL | [[7,"it's",null]]
                    """)
    void edgeIsAnswered(String sql, String rows) throws Exception {
        JsonNode answer = ask(sql).get(0);
        assertThat(answer.path("rows")).as("%s", answer).hasToString(rows);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            textBlock =
                    """
                    invoke q | Command 2: It is not valid JSON
                    [1] | not a JSON object
                    {AT, "invoke": "good"} {} | more than one value
                    {AT, AT, "invoke": "good"} | Duplicate field 'at'
                    {AT, "At": "2024-01-01", "invoke": "good"} | 'at' is there twice
                    {AT, "register": "q", "sql": "SELECT \\"n\\" FROM a", "last": "1 s"} | names in backticks
                    {"invoke": "good"} | 'at' is missing
                    {"at": 5, "invoke": "good"} | 'at' must be a string
                    {"at": "noon", "invoke": "good"} | In 'at', 'noon' is not a time
                    {AT} | exactly one of
                    {AT, "invoke": "good", "drop": "good"} | exactly one of
                    {AT, "invok": "good"} | 'invok' is unknown
                    {AT, "invoke": 1} | id must be a string
                    {AT, "invoke": "good", "last": "1 s"} | only with 'register'
                    {AT, "invoke": "%s"} | Unknown query '%s'
                    {AT, "drop": "q"} | Unknown query 'q'
                    {AT, "register": "good", SQL, "last": "1 s"} | already registered
                    {AT, "register": "q", "last": "1 s"} | 'sql' is missing
                    {AT, "register": "q", SQL} | needs a window
                    {AT, "register": "q", SQL, "last": "7"} | positive duration
                    {AT, "register": "q", SQL, "last": "0 s"} | positive duration
                    {AT, "register": "q", SQL, "last": "9999999999999999 d"} | positive duration
                    {AT, "register": "q", SQL, "last": "1 s", "end": "2024-01-01"} | has no 'begin' or 'end'
                    {AT, "register": "q", SQL, "begin": "2024-01-02", "end": "2024-01-01"} | before its 'begin'
                    """)
    void wrongCommandIsNamed(String line, String cause) throws Exception {
        String command =
                line.replace("AT", "\"at\": \"" + at(1) + "\"")
                        .replace("SQL", "\"sql\": \"SELECT n FROM a\"");
        assertThat(run(List.of(command)))
                .singleElement()
                .extracting(answer -> answer.path("error").asText())
                .asString()
                .contains(cause);
    }

    @Test
    void sumOfTwoDoublesIsRoundedAsTheirAdditionIs() throws Exception {
        rig.schemas = List.of("ts TIMESTAMP(3), k INT, x DOUBLE");
        rig.start(1);
        double[] values = new Random(1).doubles(400, -1, 2).toArray();
        double[] edges = {0.1, 0.2, Double.MIN_VALUE, Double.MIN_VALUE, -1e308, -1e307};
        System.arraycopy(edges, 0, values, 0, edges.length);
        for (int i = 0; i < values.length; i++) {
            rig.row(0, Row.of(FIRST, i / 2, values[i]));
        }
        String sql = "SELECT k, SUM(x), AVG(x) FROM a GROUP BY k";
        for (String command : commandsOf(sql)) {
            rig.command(command);
        }
        JsonNode rows = Workload.JSON.readTree(rig.finish().get(0)).get("rows");
        for (int k = 0; k < values.length / 2; k++) {
            double sum = values[2 * k] + values[2 * k + 1];
            assertThat(rows.get(k).get(1).doubleValue()).isEqualTo(sum);
            assertThat(rows.get(k).get(2).doubleValue()).isEqualTo(sum / 2);
        }
    }

    @Test
    void retractionIsNotStoredAsARow() throws Exception {
        rig.start(1);
        assertThatThrownBy(() -> rig.row(1, Row.ofKind(RowKind.DELETE, FIRST, 7, null)))
                .hasMessageContainingAll("'b'", "DELETE", "only inserts");
    }

    @Test
    void deepJsonIsRefused() throws Exception {
        assertThat(run(List.of("[".repeat(50_000))).get(0).path("error").asText())
                .contains("nesting");
    }

    @Test
    void queriesAreLimited() throws Exception {
        rig.limits = new Limits(1, 10, 1_000, 1_000);
        assertThat(ask("SELECT n FROM a").get(0).path("error").asText()).contains("max-queries");
    }

    @Test
    void rowsOfAnAnswerAreLimited() throws Exception {
        rig.limits = new Limits(2, 3, 1_000, 1_000);
        assertThat(ask("SELECT l.n FROM a l, a r").get(0).path("error").asText())
                .contains("3 rows", "max-answer-rows");
    }

    @Test
    void sizeOfAnAnswerIsLimitedInBytes() throws Exception {
        rig.limits = new Limits(2, 10, 1_000, 1_000);
        assertThat(ask("SELECT '" + "東".repeat(160) + "' FROM a").get(0).path("error").asText())
                .contains("1,000 bytes", "max-answer-size");
    }

    private List<JsonNode> ask(String sql) throws Exception {
        return run(commandsOf(sql));
    }

    private static List<String> commandsOf(String sql) {
        return new Workload(0, 0)
                .register(1, "q", sql, "\"last\": \"1 s\"")
                .command(1, "invoke", "q")
                .commands;
    }

    /** The answers to some commands, which come between those of a good query. */
    private List<JsonNode> run(List<String> commands) throws Exception {
        rig.start(2);
        Instant instant = FIRST.toInstant(ZoneOffset.UTC).plusNanos(1);
        rig.row(
                0,
                Row.of(
                        FIRST,
                        Long.MAX_VALUE,
                        -0.0,
                        0.1f,
                        "\"東",
                        instant,
                        LocalTime.parse("12:00:00.5"),
                        new byte[] {1, 2}));
        rig.row(0, Row.of(FIRST, Long.MAX_VALUE, Double.NaN, null, null, null, null, null));
        rig.row(1, Row.of(FIRST, 7, new Integer[] {1}));
        Workload all =
                new Workload(0, 0).register(0, "good", "SELECT n FROM b", "\"last\": \"9 s\"");
        all.commands.addAll(commands);
        for (String command : all.command(2, "invoke", "good").commands) {
            rig.command(command);
        }
        List<JsonNode> answers = new ArrayList<>();
        for (String answer : rig.finish()) {
            answers.add(Workload.JSON.readTree(answer));
        }
        assertThat(answers.remove(answers.size() - 1).path("rows")).hasToString("[[7]]");
        return answers;
    }
}
