package dev.weir.api;

import dev.weir.core.Verdict;
import dev.weir.core.analysis.Analysis;
import dev.weir.core.query.Query;
import dev.weir.core.query.Size;
import dev.weir.runtime.RowWriter;
import dev.weir.runtime.synopsis.JoinSettings;
import dev.weir.runtime.synopsis.SynopsisPipeline;
import java.io.Serializable;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A described join: what the theorems say of it, and the way to run it. */
public final class JoinQuery {
    private final UUID join;
    private final Analysis analysis;
    private final List<JoinInput<?>> inputs;
    private final Duration flushInterval;
    private final long entryLimit;

    /** Builds an output record from a result. */
    public interface Mapper<R> extends Serializable {
        R map(JoinRow row) throws Exception;
    }

    JoinQuery(
            UUID join,
            Query query,
            List<JoinInput<?>> inputs,
            Duration flushInterval,
            long entryLimit) {
        this.join = join;
        this.analysis = Analysis.of(query);
        this.inputs = inputs;
        this.flushInterval = flushInterval;
        this.entryLimit = entryLimit;
    }

    /** Whether the join needs bounded memory, if its inputs are unrelated and unfiltered. */
    public Verdict verdict() {
        // The theorem refutes a bound for each alternative, but their union can be simpler.
        boolean hasAlternatives = analysis.query().alternatives().size() > 1;
        return analysis.verdict() == Verdict.UNBOUNDED && hasAlternatives
                ? Verdict.NOT_PROVEN
                : analysis.verdict();
    }

    /** The most entries that the join holds over all its subtasks. Empty unless it is bounded. */
    public Optional<BigInteger> maxEntries() {
        return Optional.ofNullable(analysis.entries().count());
    }

    /** The bound, or the violated conditions with the fields to blame. */
    public String reason() {
        Size entries = analysis.entries();
        if (verdict() != Verdict.BOUNDED) {
            return analysis.describeViolations();
        }
        return entries.isAtMost(entryLimit)
                ? "The join holds at most " + entries + " entries."
                : "The join can hold "
                        + entries
                        + " entries, which is above its limit of "
                        + Size.of(entryLimit)
                        + ".";
    }

    /**
     * Adds the join to the job. Results carry no timestamps.
     *
     * @param uid names the join's operators and their state, and must be unique in the job
     * @param toRecord builds an output record from a result
     * @throws IllegalStateException with the reason, unless the join is bounded within its limit
     */
    public <R> DataStream<R> run(String uid, Mapper<R> toRecord, TypeInformation<R> type) {
        if (verdict() != Verdict.BOUNDED || !analysis.entries().isAtMost(entryLimit)) {
            throw new IllegalStateException(
                    "Weir refuses the join "
                            + uid
                            + ", whose verdict is "
                            + verdict()
                            + ". "
                            + reason());
        }
        Query query = analysis.query();
        StreamExecutionEnvironment env = inputs.get(0).records().getExecutionEnvironment();
        List<SynopsisPipeline.Input<?>> readers = new ArrayList<>();
        for (JoinInput<?> input : inputs) {
            readers.add(input.reading(query.carriedBy(readers.size())));
        }
        JoinSettings settings =
                new JoinSettings(flushInterval, false, (column, value) -> value.toString());
        SynopsisPipeline.Labeller labeller =
                (step, role) -> {
                    step.setUid(uid + "-" + role);
                    step.setName(uid + ": " + role);
                };
        RowWriter<R> writer = writerOf(join, query.selection().columns(), env.clean(toRecord));
        Transformation<R> results =
                new SynopsisPipeline(query, settings, labeller).build(readers, writer, type);
        env.addOperator(results);
        return new DataStream<>(env, results);
    }

    private static <R> RowWriter<R> writerOf(
            UUID join, List<Integer> selected, Mapper<R> toRecord) {
        return row -> toRecord.map(new JoinRow(join, selected, row));
    }
}
