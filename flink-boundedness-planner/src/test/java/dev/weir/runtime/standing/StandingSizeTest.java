package dev.weir.runtime.standing;

import static dev.weir.runtime.standing.Workload.START;
import static dev.weir.runtime.standing.Workload.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.standing.Limits;
import java.time.LocalDateTime;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** Work that is too large for the heap's share, or for one step, gives the same answers. */
class StandingSizeTest {
    private static final LocalDateTime FIRST = LocalDateTime.of(2024, 1, 1, 0, 0, 1);

    private final Rig rig = new Rig();

    StandingSizeTest() {
        rig.schemas = List.of("ts TIMESTAMP(3), k INT, s STRING");
        rig.isReplay = false;
    }

    @Test
    void wideJoinGoesThroughStateInChunksAndAcrossARestore() throws Exception {
        startWithWideRows(600);
        ask(
                "q",
                "SELECT COUNT(*), SUM(l.k * r.k) FROM a l, a r WHERE l.k = r.k + 1 AND l.s <> r.s");
        rig.passAtSequencer(2);
        rig.passAtShards(150);
        rig.restore(3);
        long sum = 0;
        for (int k = 1; k < 600; k++) {
            sum += (long) k * (k - 1);
        }
        assertThat(rig.finish()).singleElement().asString().contains("[[599, " + sum + "]]");
    }

    @Test
    void wideGroupsAreMergedFromPieces() throws Exception {
        rig.limits = new Limits(100, 100_000, 1 << 26, 1 << 20);
        startWithWideRows(300);
        ask("q", "SELECT k, COUNT(*), MAX(s) FROM a GROUP BY k");
        JsonNode rows = Workload.JSON.readTree(rig.finish().get(0)).get("rows");
        assertThat(rows).hasSize(300);
        for (int k = 0; k < rows.size(); k++) {
            assertThat(rows.get(k).toString().equals("[%d,1,\"%s\"]".formatted(k, wide(k))))
                    .isTrue();
        }
    }

    @Test
    void rowThatManyQueriesKeepCountsUntilTheLastLetsGo() throws Exception {
        rig.limits = new Limits(100, 100, 1_000, 1_000_000);
        rig.start(1);
        for (int query = 0; query < 64; query++) {
            rig.command(register("q" + query, "SELECT COUNT(*) FROM a"));
        }
        rig.watermark(0, START + 1);
        rig.settle();
        for (int k = 0; k < 9; k++) {
            rig.row(0, Row.of(FIRST, k, wide(k)));
        }
        rig.settle();
        assertThat(rig.keptMatches()).isEqualTo(9 * 64);
        rig.row(0, Row.of(FIRST, 9, wide(9)));
        rig.settle();
        assertThat(rig.keptMatches()).isZero();
    }

    @Test
    void queriesThatTrickleInAreAllIndexed() throws Exception {
        rig.limits = new Limits(1_000, 100, 1_000, 1 << 24);
        rig.start(1);
        rig.watermark(0, START + 1);
        for (int query = 0; query < 300; query++) {
            rig.command(register("q" + query, "SELECT COUNT(*) FROM a WHERE k >= " + query));
            if (query % 3 == 2) {
                rig.command("{\"at\": \"%s\", \"drop\": \"q%d\"}".formatted(at(0), query - 1));
            }
            rig.settle();
            rig.row(0, Row.of(FIRST, query + 100, ""));
        }
        for (int query = 0; query < 300; query += 3) {
            rig.command("{\"at\": \"%s\", \"invoke\": \"q%d\"}".formatted(at(2), query));
        }
        List<String> answers = rig.finish();
        for (int query = 0; query < 300; query += 3) {
            assertThat(answers.get(query / 3)).endsWith("[[" + Math.min(300, 400 - query) + "]]}");
        }
    }

    @Test
    void textOfAllQueriesIsLimited() throws Exception {
        rig.limits = new Limits(1_000, 100, 1_000, 1 << 20);
        rig.start(1);
        String sql = "SELECT k FROM a" + " ".repeat(99_000);
        for (int query = 0; query <= SequencerOperator.MAX_CHARACTERS / 99_000; query++) {
            rig.command(register("q" + query, sql));
        }
        rig.settle();
        assertThat(rig.answers).singleElement().asString().contains("32,000,000 characters");
    }

    private void startWithWideRows(int count) throws Exception {
        rig.start(1);
        for (int k = 0; k < count; k++) {
            rig.row(0, Row.of(FIRST, k, wide(k)));
        }
        rig.watermark(0, START + 10_000);
        rig.settle();
    }

    private static String wide(int k) {
        return k + "x".repeat(100_000);
    }

    private void ask(String id, String sql) throws Exception {
        rig.command(register(id, sql));
        rig.command("{\"at\": \"%s\", \"invoke\": \"%s\"}".formatted(at(2), id));
    }

    private static String register(String id, String sql) {
        return "{\"at\": \"%s\", \"register\": \"%s\", \"sql\": \"%s\", \"last\": \"9 s\"}"
                .formatted(at(0), id, sql);
    }
}
