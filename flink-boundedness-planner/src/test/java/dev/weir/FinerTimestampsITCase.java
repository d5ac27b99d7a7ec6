package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import java.time.LocalDateTime;
import java.util.Map;
import org.apache.flink.types.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sources can put microseconds into a TIMESTAMP(3) column, which last until a shuffle. */
class FinerTimestampsITCase {
    private static final LocalDateTime START = LocalDateTime.of(2024, 1, 1, 0, 0);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT f.t, COUNT(*), MAX(c.t) FROM c JOIN f ON c.t = f.t GROUP BY f.t",
                "SELECT DISTINCT c.t FROM c JOIN f ON c.t = f.t WHERE c.t > TIMESTAMP '2024-01-01"
                        + " 00:00:00' AND c.t < TIMESTAMP '2024-01-01 00:00:00.124'",
                "SELECT c.t, COUNT(*), MIN(c.t) FROM c JOIN f ON c.t = f.t WHERE c.t < TIMESTAMP"
                        + " '2024-01-01 00:00:00.124' GROUP BY c.t",
                "SELECT DISTINCT f.t FROM c JOIN f ON c.k = f.k AND c.t < f.t",
                "SELECT MAX(w.t), MIN(w.t) FROM (SELECT k, CAST(t AS TIMESTAMP(6)) AS t FROM c) w"
                        + " JOIN f ON w.k = f.k",
                "SELECT MAX(CAST(c.t AS STRING)), MAX(CAST(c.t AS TIMESTAMP(6))) FROM c JOIN f ON"
                        + " c.k = f.k",
                "SELECT c.t, COUNT(*) FROM c JOIN f ON c.k = f.k WHERE CAST(c.t AS TIMESTAMP(6)) ="
                        + " TIMESTAMP '2024-01-01 00:00:00.123456' GROUP BY c.t"
            })
    void answerIsFlinks(String query) throws Exception {
        Session session =
                new Session()
                        .create(
                                TestTable.of(
                                        "c",
                                        "k INT, t TIMESTAMP(3)",
                                        at(123_456),
                                        at(123_789),
                                        at(5_000)))
                        .create(
                                TestTable.of(
                                        "f",
                                        "k INT, t TIMESTAMP(6)",
                                        at(123_456),
                                        at(123_000),
                                        at(123_789),
                                        at(5_001)));
        assertThat(session.explain(query)).contains("SynopsisJoin(");
        Map<String, Integer> rewritten = session.run(query).rows();
        assertThat(rewritten)
                .isNotEmpty()
                .isEqualTo(session.set("weir.mode", "off").run(query).rows());
    }

    private static Row at(long micros) {
        return Row.of(1, START.plusNanos(micros * 1_000));
    }
}
