package dev.weir.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.planner.plan.utils.ExecNodeMetadataUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Translates plans that an earlier build compiled, with the nodes that {@link FixturesITCase} does
 * not reach. {@code -Dweir.write-fixtures} writes those that are missing.
 */
class SavedPlansTest {
    private static final Path FIXTURES = Path.of("src/test/fixtures");
    private static final String TIMED = "id INT NOT NULL, v INT, ts TIMESTAMP(3)";
    private static final String KEYED = "id INT PRIMARY KEY NOT ENFORCED, v INT";
    private static final String LIFETIME =
            "SET 'weir.keys.id.columns' = 's.id, t.id'; SET 'weir.keys.id.lifetime' = '1 h';";
    private static final String RANGE =
            "SET 'weir.tables.s.fields.id.min' = '0'; SET 'weir.tables.s.fields.id.max' = '9';";
    private static final String BATCHES =
            """
            SET 'weir.late-rows' = 'fail';
            SET 'table.exec.mini-batch.enabled' = 'true';
            SET 'table.exec.mini-batch.allow-latency' = '200 ms';
            SET 'table.exec.mini-batch.size' = '1000';
            """;

    /** The job has an operator whose description has the text in {@code shows}. */
    private record Saved(String name, String shows, String options, String insert) {
        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Saved> plans() {
        return Stream.of(
                new Saved(
                        "joined-totals",
                        "Join",
                        "",
                        """
                        INSERT INTO updates SELECT x.id, x.n
                        FROM (SELECT id, SUM(v) AS n FROM s GROUP BY id) x
                        JOIN (SELECT id, SUM(v) AS n FROM t GROUP BY id) y
                        ON x.id = y.id AND x.n < y.n
                        """),
                new Saved(
                        "versions-of-a-top-n",
                        "TemporalJoin",
                        RANGE,
                        """
                        INSERT INTO changes WITH best AS (SELECT * FROM (SELECT *, ROW_NUMBER()
                        OVER (PARTITION BY id ORDER BY v DESC) AS place FROM s) WHERE place <= 2)
                        SELECT p.id, q.v FROM (SELECT *, CAST(v + 1 AS BIGINT) AS k FROM t) p
                        JOIN best FOR SYSTEM_TIME AS OF p.ts q ON p.id = q.id AND p.k = q.place
                        """),
                new Saved(
                        "closing-sink-with-rejects",
                        "SinkMaterializer",
                        LIFETIME
                                + "SET 'weir.on-violation' = 'drop';"
                                + "SET 'weir.rejects.table' = 'rejects';",
                        """
                        INSERT INTO upserts SELECT s.id, m.v
                        FROM s JOIN (SELECT id, MAX(v) AS v FROM t GROUP BY id) m ON s.id = m.id
                        """),
                new Saved(
                        "timed-batches",
                        "MiniBatchAssigner",
                        BATCHES,
                        """
                        INSERT INTO changes SELECT s.id, SUM(t.v) FROM s JOIN t
                        ON s.id = t.id AND CAST(s.ts AS DATE) = CAST(t.ts AS DATE) GROUP BY s.id
                        """),
                new Saved(
                        "refreshing-top-one",
                        "Rank",
                        "",
                        """
                        INSERT INTO changes SELECT id, total FROM (SELECT *, ROW_NUMBER()
                        OVER (PARTITION BY id ORDER BY most DESC) AS place
                        FROM (SELECT id, v, MAX(v + id) AS most, SUM(v) AS total FROM s GROUP BY id, v))
                        WHERE place = 1
                        """),
                new Saved(
                        "replaced-join",
                        "Join",
                        "",
                        """
                        INSERT INTO changes SELECT s.id, t.v FROM s JOIN t ON s.id = t.id
                        AND EXTRACT(DAY FROM t.ts) >= EXTRACT(DAY FROM s.ts)
                        AND EXTRACT(DAY FROM t.ts) < EXTRACT(DAY FROM s.ts) + 2
                        """));
    }

    @ParameterizedTest
    @MethodSource("plans")
    void becomesAJob(Saved saved) throws IOException {
        Path plan = FIXTURES.resolve("plans").resolve(saved.name() + ".json");
        if (Boolean.getBoolean("weir.write-fixtures") && !Files.exists(plan)) {
            Files.createDirectories(plan.getParent());
            Files.writeString(plan, compile(saved) + "\n");
        }

        assertThat(
                        new Session()
                                .environment()
                                .loadPlan(PlanReference.fromFile(plan))
                                .explain(ExplainDetail.JSON_EXECUTION_PLAN)
                                .split("== Physical Execution Plan ==")[1])
                .contains(saved.shows());
    }

    @Test
    void everyNodeIsInSomeFixture() throws IOException {
        // Planning lists Weir's nodes.
        Session.onPaperTables().explain("SELECT A FROM S");
        List<String> types =
                ExecNodeMetadataUtil.execNodes().stream()
                        .flatMap(
                                node ->
                                        ExecNodeMetadataUtil.extractMetadataFromAnnotation(node)
                                                .stream())
                        .map(node -> '"' + node.name() + "_" + node.version() + '"')
                        .filter(type -> type.contains("-weir-"))
                        .toList();
        StringBuilder plans = new StringBuilder();
        try (Stream<Path> files = Files.walk(FIXTURES)) {
            for (Path plan : files.filter(file -> file.toString().endsWith(".json")).toList()) {
                plans.append(Files.readString(plan));
            }
        }

        assertThat(types).isNotEmpty().filteredOn(type -> plans.indexOf(type) < 0).isEmpty();
    }

    private static String compile(Saved saved) {
        String table = "CREATE TABLE %s (%s) WITH ('connector' = 'memory', 'changes' = '%s')";
        return new Session()
                .setAll(saved.options())
                .execute(table.formatted("s", TIMED + ", WATERMARK FOR ts AS ts", "insert"))
                .execute(table.formatted("t", TIMED + ", WATERMARK FOR ts AS ts", "insert"))
                .execute(table.formatted("changes", "id INT, v INT", "retract"))
                .execute(table.formatted("upserts", KEYED, "upsert"))
                .execute(table.formatted("updates", KEYED, "update"))
                .execute(table.formatted("rejects", "reason STRING", "insert"))
                .environment()
                .compilePlanSql(saved.insert())
                .asJsonString();
    }
}
