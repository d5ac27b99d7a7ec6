package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A rewrite must not lose the key that an upsert sink relies on. Flink 2.3 then refuses the
 * statement, and 2.2 adds a materializer, whose state grows.
 */
class UpsertSinkTest {
    private final Session session =
            new Session()
                    .create(
                            TestTable.of("s", "k INT, g INT, v BIGINT, ts TIMESTAMP(3)")
                                    .with("WATERMARK FOR ts AS ts"))
                    .create(
                            TestTable.of("t", "k INT, g INT, v BIGINT, ts TIMESTAMP(3)")
                                    .with("WATERMARK FOR ts AS ts"))
                    .create(
                            TestTable.of("p", "k INT, v BIGINT, ts TIMESTAMP(3)")
                                    .with("WATERMARK FOR ts AS ts, PRIMARY KEY (k) NOT ENFORCED"))
                    .create(
                            TestTable.of("q", "k INT, v BIGINT, ts TIMESTAMP(3)")
                                    .with("WATERMARK FOR ts AS ts, PRIMARY KEY (k) NOT ENFORCED"))
                    .create(
                            TestTable.of("by_one", "a INT, b BIGINT")
                                    .with("PRIMARY KEY (a) NOT ENFORCED"),
                            "'changes' = 'upsert'")
                    .create(
                            TestTable.of("by_both", "a INT, b INT")
                                    .with("PRIMARY KEY (a, b) NOT ENFORCED"),
                            "'changes' = 'upsert'");

    @ParameterizedTest(name = "{1}")
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    Synopsis | by_both SELECT DISTINCT s.k, t.g FROM s, t WHERE s.v < t.v AND s.k IN (1, 2) AND t.g IN (3, 4)
                    Synopsis | by_both SELECT DISTINCT s.k, t.g FROM s, t WHERE s.k = t.k AND s.k IN (1, 2) AND t.g IN (3, 4)
                    Synopsis | by_both SELECT DISTINCT s.k, t.g FROM s, t WHERE s.k = t.k AND s.v < t.v
                    Synopsis | by_one SELECT s.g, COUNT(*) FROM s, t WHERE s.k = t.k GROUP BY s.g
                    Synopsis | by_one SELECT s.k, SUM(t.v) FROM s, t WHERE s.k = t.k AND s.k IN (1, 2) GROUP BY s.k
                    Synopsis | by_one SELECT p.k, q.v FROM p, q WHERE p.k = q.k AND p.k BETWEEN 1 AND 9 AND q.v IN (1, 2)
                    Synopsis | by_one SELECT p.k, p.v FROM p WHERE p.k IN (SELECT k FROM t) AND p.k BETWEEN 1 AND 9 AND p.v IN (1, 2)
                    Synopsis | by_one SELECT k, COUNT(*) FROM (SELECT DISTINCT s.k, t.g FROM s, t WHERE s.k = t.k AND s.v < t.v) GROUP BY k
                    Sliding | by_one SELECT p.k, q.v FROM p, q WHERE p.k = q.k AND q.ts BETWEEN p.ts AND p.ts + INTERVAL '1' HOUR
                    Sliding | by_one SELECT p.k, q.v FROM p LEFT JOIN q ON p.k = q.k AND q.ts BETWEEN p.ts AND p.ts + INTERVAL '1' HOUR
                    Sliding | by_one SELECT k, v FROM p WHERE NOT EXISTS (SELECT 1 FROM t WHERE p.k = t.k AND t.ts BETWEEN p.ts AND p.ts + INTERVAL '1' HOUR)
                    Sliding | by_one SELECT s.g, COUNT(*) FROM s, t WHERE s.k = t.k AND t.ts BETWEEN s.ts AND s.ts + INTERVAL '1' HOUR GROUP BY s.g
                    """)
    void takesWhatFlinksOwnPlanTakes(String operator, String insert) {
        session.set("weir.late-rows", "fail");
        String statement = "INSERT INTO " + insert;
        assertThat(session.set("weir.mode", "off").explain(statement))
                .doesNotContain("upsertMaterialize");
        assertThat(session.set("weir.mode", "rewrite").explain(statement))
                .contains(operator + "Join(")
                .doesNotContain("upsertMaterialize");
    }

    @Test
    void keyThatIsLostInASharedBlockIsNoReasonToRefuse() {
        session.execute(
                "CREATE VIEW pairs AS SELECT DISTINCT s.k, t.g FROM s, t WHERE s.k = t.k AND s.v <"
                        + " t.v");
        assertThat(
                        session.explain(
                                "EXECUTE STATEMENT SET BEGIN INSERT INTO by_both SELECT * FROM"
                                        + " pairs; INSERT INTO by_one SELECT k, COUNT(*) FROM pairs"
                                        + " GROUP BY k; END"))
                .contains("SynopsisJoin(", "Reused");
    }

    @Test
    void sessionKeepsItsOptions() {
        session.explain(
                "INSERT INTO by_both SELECT DISTINCT s.k, t.g FROM s, t WHERE s.k = t.k AND s.v <"
                        + " t.v");
        assertThat(session.environment().getConfig().getConfiguration().keySet())
                .noneMatch(key -> key.startsWith("table.exec.sink."));
    }
}
