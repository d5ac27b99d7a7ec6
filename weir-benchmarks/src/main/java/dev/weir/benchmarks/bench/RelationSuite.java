package dev.weir.benchmarks.bench;

import dev.weir.api.Relation;
import dev.weir.api.StreamWindow;
import dev.weir.benchmarks.trial.TableRows;
import dev.weir.benchmarks.trial.Trial;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;

/**
 * Sliding relations, against Flink's Top-N. That is the nearest thing, although it answers in the
 * order of arrival and not instant by instant. The input has a row for each millisecond.
 */
final class RelationSuite implements Suite {
    private static final long ROWS = 400_000;

    /** The many operators of a query keep the JIT compiler busy for longer. */
    private static final long QUERY_ROWS = 2_000_000;

    private static final double QUERY_TARGET = 0.7;
    private static final double NO_TARGET = 0;
    private static final int KEYS = 1_000;
    private static final int WATERMARK_EVERY = 1_000;
    private static final String SCRIPT = "CREATE TABLE R (f0 BIGINT, f1 BIGINT, f2 BIGINT);";
    private static final RowType INPUT =
            RowType.of(new BigIntType(), new BigIntType(), new BigIntType());
    private static final RowType COUNTS = RowType.of(new BigIntType(), new BigIntType());
    private static final String TOP_N =
            """
            (SELECT f0, f1, f2 FROM (
              SELECT *, ROW_NUMBER() OVER (PARTITION BY f0 ORDER BY f2 DESC) AS n FROM R)
            WHERE n <= %d)\
            """;
    private static final String GROUPS = "SELECT f1, COUNT(*) FROM %s GROUP BY f1";

    @Override
    public void run(Bench bench) {
        long rows = bench.rows(ROWS);
        long queryRows = bench.rows(QUERY_ROWS);
        for (String backend : Contender.BACKENDS) {
            for (int last : List.of(10, 100)) {
                race(
                        bench,
                        "The last " + last + " rows of each key",
                        backend,
                        NO_TARGET,
                        weir(rows, window -> lastRows(window, last)),
                        stock("Top-N", rows, "SELECT * FROM " + TOP_N.formatted(last)));
            }
            race(
                    bench,
                    "Counts over the last 10 rows of each key",
                    backend,
                    QUERY_TARGET,
                    counts(queryRows),
                    stock("Top-N", queryRows, GROUPS.formatted(TOP_N.formatted(10))));
            race(
                    bench,
                    "A range of 100,000 rows",
                    backend,
                    NO_TARGET,
                    weir(rows, window -> window.range(Duration.ofSeconds(100))));
        }
    }

    private static void race(
            Bench bench, String what, String backend, double target, Contender... jobs) {
        String title = what + ", " + Contender.nameOf(backend);
        if (bench.begins(title)) {
            Contender floor = stock("floor", bench.rows(ROWS), "SELECT * FROM R").inexact();
            List<Score> scores =
                    bench.race(
                            title,
                            Stream.concat(Stream.of(jobs), Stream.of(floor))
                                    .map(job -> job.on(backend))
                                    .toList());
            for (Score peer : scores.subList(1, scores.size())) {
                String ratio = title + ": Weir / " + peer.job().name();
                if (target > NO_TARGET && peer.job().isExact()) {
                    bench.report().atLeast(ratio, scores.get(0).over(peer), target);
                } else {
                    bench.report().ratio(ratio, scores.get(0).over(peer));
                }
            }
        }
    }

    private static Relation<RowData> lastRows(StreamWindow<RowData> window, int last) {
        return window.lastRowsPerKey(row -> row.getLong(0), Types.LONG, last);
    }

    private static Contender stock(String name, long rows, String query) {
        return Contender.sql(name, (table, definition) -> feed(rows), SCRIPT, query).withoutWeir();
    }

    private static Contender weir(
            long rows, Function<StreamWindow<RowData>, Relation<RowData>> window) {
        return Contender.of(
                "Weir",
                (table, definition) -> feed(rows),
                trial ->
                        window.apply(windowOf(trial, rows))
                                .changelog()
                                .map(RelationSuite::unwrap, InternalTypeInfo.of(INPUT))
                                .sinkTo(trial.sink(INPUT)));
    }

    private static Contender counts(long rows) {
        return Contender.of(
                "Weir",
                (table, definition) -> feed(rows),
                trial -> {
                    StreamTableEnvironment tables = trial.session().environment();
                    tables.createTemporaryView(
                            "recent", lastRows(windowOf(trial, rows), 10).toTable(tables));
                    Relation.query("counts", tables, tables.sqlQuery(GROUPS.formatted("recent")))
                            .changelog()
                            .map(
                                    row ->
                                            (RowData)
                                                    GenericRowData.ofKind(
                                                            row.getKind(),
                                                            row.getField(0),
                                                            row.getField(1)),
                                    InternalTypeInfo.of(COUNTS))
                            .sinkTo(trial.sink(COUNTS));
                });
    }

    private static RowData unwrap(Row change) {
        RowData row = change.getFieldAs(0);
        row.setRowKind(change.getKind());
        return row;
    }

    private static StreamWindow<RowData> windowOf(Trial trial, long rows) {
        WatermarkStrategy<RowData> watermarks =
                WatermarkStrategy.<RowData>forGenerator(context -> new ByCount())
                        .withTimestampAssigner((row, none) -> row.getLong(2));
        DataStream<RowData> stream = trial.stream("R", feed(rows), INPUT, watermarks);
        return StreamWindow.of("window", stream);
    }

    /** A key, one of a hundred values, and the time. */
    private static TableRows feed(long rows) {
        return TableRows.of(
                rows,
                index -> {
                    long drawn = Input.hash(index);
                    return GenericRowData.of(drawn % KEYS, Input.hash(drawn) % 100, index);
                });
    }

    /** A periodic watermark would leave the last rows' work until after the clock has stopped. */
    private static final class ByCount implements WatermarkGenerator<RowData> {
        @Override
        public void onEvent(RowData row, long time, WatermarkOutput output) {
            if ((time + 1) % WATERMARK_EVERY == 0) {
                output.emitWatermark(new Watermark(time + 1));
            }
        }

        @Override
        public void onPeriodicEmit(WatermarkOutput output) {}
    }
}
