package dev.weir.relations;

import dev.weir.api.Relation;
import dev.weir.api.StreamWindow;
import dev.weir.testing.DuckDb;
import dev.weir.testing.TestTable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.types.Row;

/** Windows over two scripts, and queries over the windows: as a job, and as DuckDB answers them. */
record Relations(Script left, Script right, List<String> queries) {
    private static final int RANGE = 7;

    /**
     * @param sql the window's rows at the instant {@code NOW_}
     * @param stay how long after its timestamp a row leaves, or 0
     */
    private record Window(
            String name,
            boolean isLeft,
            Function<StreamWindow<Row>, Relation<Row>> weir,
            String sql,
            int stay) {}

    private static final String LATEST = "ORDER BY ts DESC, tie DESC";
    private static final List<Window> WINDOWS =
            List.of(
                    new Window(
                            "ranged",
                            true,
                            w -> w.range(Duration.ofMillis(RANGE)),
                            "AND ts > NOW_ - " + RANGE,
                            RANGE),
                    new Window("fresh", false, StreamWindow::now, "AND ts = NOW_", 1),
                    new Window("ever", false, StreamWindow::unbounded, "", 0),
                    new Window(
                            "latest",
                            true,
                            w -> w.breakTiesBy(Script::rankOf).lastRows(4),
                            LATEST + " LIMIT 4",
                            0),
                    new Window(
                            "keyed",
                            false,
                            w ->
                                    w.breakTiesBy(Script::rankOf)
                                            .lastRowsPerKey(row -> row.getFieldAs(0), Types.INT, 2),
                            "QUALIFY ROW_NUMBER() OVER (PARTITION BY k " + LATEST + ") <= 2",
                            0));

    /** With no queries, the windows themselves are the outputs. */
    ScriptedJob addTo(ScriptedJob job) {
        DataStream<Row> lefts = job.play("left", left);
        DataStream<Row> rights = job.play("right", right);
        Map<String, DataStream<Row>> outputs = new TreeMap<>();
        for (Window window : windowsOf(queries.isEmpty() ? "" : String.join(" ", queries))) {
            Relation<Row> relation =
                    window.weir()
                            .apply(
                                    StreamWindow.of(
                                            window.name(), window.isLeft() ? lefts : rights));
            if (queries.isEmpty()) {
                addStreams(window.name(), relation, outputs);
            } else {
                job.tables().createTemporaryView(window.name(), relation.toTable(job.tables()));
            }
        }
        for (int i = 0; i < queries.size(); i++) {
            addStreams(
                    "q" + i,
                    Relation.query("q" + i, job.tables(), job.tables().sqlQuery(queries.get(i))),
                    outputs);
        }
        outputs.forEach(job::collect);
        return job;
    }

    private static void addStreams(
            String name, Relation<Row> relation, Map<String, DataStream<Row>> outputs) {
        outputs.put(name + " I", relation.istream());
        outputs.put(name + " D", relation.dstream());
        outputs.put(name + " R", relation.rstream());
    }

    /** Evaluates each relation anew at every instant. */
    Map<String, List<String>> expected() throws SQLException {
        Map<String, List<String>> outputs = new TreeMap<>();
        try (DuckDb oracle =
                new DuckDb(List.of(tableOf("lefts", left), tableOf("rights", right)))) {
            for (Window window : queries.isEmpty() ? WINDOWS : List.<Window>of()) {
                evaluate(oracle, window.name(), "SELECT * FROM " + window.name(), outputs);
            }
            for (int i = 0; i < queries.size(); i++) {
                evaluate(oracle, "q" + i, queries.get(i), outputs);
            }
        }
        outputs.values().forEach(Collections::sort);
        return outputs;
    }

    private void evaluate(
            DuckDb oracle, String name, String query, Map<String, List<String>> outputs)
            throws SQLException {
        List<String> entered = outputs.computeIfAbsent(name + " I", unused -> new ArrayList<>());
        List<String> gone = outputs.computeIfAbsent(name + " D", unused -> new ArrayList<>());
        List<String> whole = outputs.computeIfAbsent(name + " R", unused -> new ArrayList<>());
        String with =
                windowsOf(query).stream()
                        .map(Relations::definitionOf)
                        .collect(Collectors.joining(", ", "WITH ", " "));
        Set<Long> instants = instantsOf(query);
        Map<String, Integer> before = Map.of();
        for (long now = Collections.min(instants); now <= Script.LAST_INSTANT + RANGE + 1; now++) {
            Map<String, Integer> after =
                    oracle.answer(with.replace("NOW_", "(" + now + ")") + query).rows();
            entered.addAll(difference(now, after, before));
            gone.addAll(difference(now, before, after));
            whole.addAll(instants.contains(now) ? difference(now, after, Map.of()) : List.of());
            before = after;
        }
    }

    private static String definitionOf(Window window) {
        return "%s AS (SELECT k, v, s FROM %s WHERE ts <= NOW_ %s)"
                .formatted(window.name(), window.isLeft() ? "lefts" : "rights", window.sql());
    }

    private Set<Long> instantsOf(String query) {
        Set<Long> instants = new TreeSet<>();
        for (Window window : windowsOf(query)) {
            for (Script.Event event : (window.isLeft() ? left : right).records()) {
                instants.add(event.time());
                instants.add(event.time() + window.stay());
            }
        }
        return instants;
    }

    private static List<Window> windowsOf(String sql) {
        return WINDOWS.stream()
                .filter(window -> sql.isEmpty() || sql.contains(window.name()))
                .toList();
    }

    private static List<String> difference(
            long now, Map<String, Integer> rows, Map<String, Integer> less) {
        List<String> lines = new ArrayList<>();
        rows.forEach(
                (row, count) ->
                        lines.addAll(
                                Collections.nCopies(
                                        Math.max(0, count - less.getOrDefault(row, 0)),
                                        now + " +I[" + row.replace("|", ", ") + "]")));
        return lines;
    }

    private static TestTable tableOf(String name, Script script) {
        return TestTable.of(name, "k INT, v INT, s STRING, ts BIGINT, tie BIGINT")
                .holding(
                        script.records().stream()
                                .map(
                                        event ->
                                                Row.join(
                                                        event.row(),
                                                        Row.of(
                                                                event.time(),
                                                                Script.rankOf(event.row()))))
                                .toList());
    }
}
