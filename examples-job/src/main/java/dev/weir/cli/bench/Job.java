package dev.weir.cli.bench;

import dev.weir.WeirOptions;
import dev.weir.cli.script.Script;
import dev.weir.cli.session.Session;
import dev.weir.cli.trial.Trial;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * One way to answer a question. Jobs of one race that read as many rows must give the same answer.
 *
 * @param options of Flink and of Weir
 * @param wiring adds the job's operators to a trial
 * @param untimedRows how many rows of each table are sent before the clock starts
 * @param isExact false if its answer is not meant to agree with the others'
 */
record Job(
        String name,
        Map<String, String> options,
        Trial.Feeds feeds,
        Consumer<Trial> wiring,
        Map<String, Long> untimedRows,
        boolean isExact) {

    static final List<String> BACKENDS = List.of("hashmap", "rocksdb");

    /** A job with Weir on, at parallelism 1 and with object reuse. */
    static Job of(String name, Trial.Feeds feeds, Consumer<Trial> wiring) {
        return new Job(
                name,
                Map.of("parallelism.default", "1", "pipeline.object-reuse", "true"),
                feeds,
                wiring,
                Map.of(),
                true);
    }

    /** The same for queries, after a script that creates their tables. */
    static Job sql(String name, Trial.Feeds feeds, String script, String... queries) {
        return of(
                name,
                feeds,
                trial -> {
                    Session session = trial.session();
                    session.forEach(
                            Script.split(name, script),
                            (statement, operation) ->
                                    session.environment().executeInternal(operation));
                    trial.select(queries);
                });
    }

    Job with(String key, String value) {
        Map<String, String> more = new HashMap<>(options);
        more.put(key, value);
        return new Job(name, more, feeds, wiring, untimedRows, isExact);
    }

    Job on(String backend) {
        return with("state.backend.type", backend);
    }

    Job withoutWeir() {
        return with(WeirOptions.MODE.key(), WeirOptions.Mode.OFF.toString());
    }

    /** The setting at which Flink's regular joins and aggregates are fastest. */
    Job withMiniBatch() {
        return with("table.exec.mini-batch.enabled", "true")
                .with("table.exec.mini-batch.allow-latency", "1 s")
                .with("table.exec.mini-batch.size", "50000");
    }

    Job after(Map<String, Long> rows) {
        return new Job(name, options, feeds, wiring, rows, isExact);
    }

    Job inexact() {
        return new Job(name, options, feeds, wiring, untimedRows, false);
    }

    Job named(String other) {
        return new Job(other, options, feeds, wiring, untimedRows, isExact);
    }

    static String nameOf(String backend) {
        return backend.equals("rocksdb") ? "RocksDB" : "heap";
    }
}
