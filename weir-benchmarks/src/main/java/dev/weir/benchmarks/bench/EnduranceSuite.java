package dev.weir.benchmarks.bench;

import dev.weir.benchmarks.trial.RunningJob;
import dev.weir.benchmarks.trial.Trial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.ToDoubleFunction;

/** One long run of each job on RocksDB, measured by tenths, while stock Flink's state grows. */
final class EnduranceSuite implements Suite {
    private static final String TITLE = "Endurance, left join to many, RocksDB";
    private static final long EVENTS = 10_000_000;
    private static final int PARTS = 10;

    /** Little, so that minutes are enough to outgrow it. */
    private static final String ROCKSDB_MEMORY = "64 mb";

    /** A tenth of a run, and the checkpoint that ends it. */
    private record Part(double rate, long bytes, Duration checkpoint) {}

    @Override
    public void run(Bench bench) {
        if (!bench.begins(TITLE)) {
            return;
        }
        LiveQuery query = LiveQueries.shop(bench.rows(EVENTS)).leftJoin();
        Map<String, List<Part>> curves = new LinkedHashMap<>();
        List<Score> scores = new ArrayList<>();
        for (Lineup place : bench.flags().lineup()) {
            Contender job =
                    query.job(place, "rocksdb")
                            .with("state.backend.rocksdb.memory.fixed-per-slot", ROCKSDB_MEMORY)
                            // Whole indexes would not fit that, and every read would load one.
                            .with("state.backend.rocksdb.memory.partitioned-index-filters", "true");
            // A cold first tenth would flatter the last.
            bench.warmUp(job);
            List<Part> parts = new ArrayList<>();
            Run run = bench.drive(job, (trial, running) -> measure(bench, trial, running, parts));
            curves.put(job.name(), parts);
            scores.add(new Score(job, List.of(run)));
            bench.progress().printf("  %s: %d s%n", job.name(), run.wall().toSeconds());
        }
        Bench.requireAgreement(TITLE, scores);
        report(bench.report(), curves);
        chart(bench, "rate", "Rows per CPU-second", "", curves, Part::rate);
        chart(bench, "size", "Checkpoint size", "B", curves, Part::bytes);
        chart(
                bench,
                "duration",
                "Checkpoint duration",
                "ms",
                curves,
                part -> Math.max(1, part.checkpoint.toMillis()));
    }

    private static Run measure(Bench bench, Trial trial, RunningJob running, List<Part> parts) {
        LiveFeed feed = new LiveFeed(trial, running);
        long start = System.nanoTime();
        Duration total = Duration.ZERO;
        long bytes = 0;
        for (int part = 1; part <= PARTS; part++) {
            Duration before = Run.cpuTime();
            long checkpoint = feed.sendUpTo((double) part / PARTS);
            Duration cpu = Run.cpuTime().minus(before);
            total = total.plus(cpu);
            bytes = running.bytesOf(checkpoint);
            double rate = feed.rows() * 1e3 / PARTS / Math.max(1, cpu.toMillis());
            parts.add(new Part(rate, bytes, running.durationOf(checkpoint)));
            bench.progress().printf("    tenth %d: %d CPU-s%n", part, cpu.toSeconds());
        }
        Duration wall = Duration.ofNanos(System.nanoTime() - start);
        return new Run(feed.rows(), total, wall, bytes, trial.finish());
    }

    private static void report(Report report, Map<String, List<Part>> curves) {
        List<List<String>> rows = new ArrayList<>();
        curves.forEach(
                (job, parts) -> {
                    for (int i = 0; i < PARTS; i++) {
                        Part part = parts.get(i);
                        rows.add(
                                List.of(
                                        job,
                                        Integer.toString(i + 1),
                                        Report.number(part.rate / 1e3),
                                        Report.number(part.bytes / 1e3),
                                        Long.toString(part.checkpoint.toMillis())));
                    }
                    String what = TITLE + ": last tenth / first, " + job;
                    double kept = parts.get(PARTS - 1).rate / parts.get(0).rate;
                    if (job.equals(Lineup.WEIR.title())) {
                        report.atLeast(what, kept, 0.9);
                    } else {
                        report.ratio(what, kept);
                    }
                });
        report.table(
                TITLE,
                List.of("job", "tenth", "k rows/CPU-s", "checkpoint kB", "checkpoint ms"),
                rows);
    }

    private static void chart(
            Bench bench,
            String file,
            String title,
            String unit,
            Map<String, List<Part>> curves,
            ToDoubleFunction<Part> value) {
        Figure figure =
                new Figure(
                        title + " of a left join on RocksDB",
                        curves.values().stream()
                                .flatMap(List::stream)
                                .mapToDouble(value)
                                .summaryStatistics(),
                        unit);
        int series = 0;
        for (List<Part> parts : curves.values()) {
            StringJoiner points = new StringJoiner(" ");
            for (int i = 0; i < PARTS; i++) {
                points.add(x(i) + "," + figure.y(value.applyAsDouble(parts.get(i))));
            }
            figure.line(points.toString(), series++);
        }
        for (int i = 0; i < PARTS; i++) {
            figure.label(x(i), Figure.BOTTOM + 20, "middle", Integer.toString(i + 1));
        }
        bench.chart(
                "endurance-" + file,
                figure.finish(List.copyOf(curves.keySet()), "tenth of the run"));
    }

    private static long x(int part) {
        return Figure.LEFT + (long) Figure.WIDTH * part / (PARTS - 1);
    }
}
