package dev.weir.runtime;

import dev.weir.core.shedding.KeySample;
import dev.weir.core.sliding.Budget;
import dev.weir.core.sliding.Counts;
import dev.weir.core.sliding.RecallEstimate;
import dev.weir.core.sliding.SlidingJoin;
import dev.weir.core.sliding.SlidingSpec;
import dev.weir.runtime.state.StoredTotal;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** The metrics of a sliding join. Those that measure its loss outlive a restore. */
final class SlidingMetrics {
    private final SlidingSpec spec;
    private final Counts counts;
    private final @Nullable RecallEstimate recall;
    private final StoredTotal held = new StoredTotal("entries");
    private final StoredTotal shed = new StoredTotal("shed");
    private final StoredTotal returned = new StoredTotal("results-returned");
    private final StoredTotal all = new StoredTotal("results-in-all");
    private long restoredRows;
    private volatile long entriesHeld;

    SlidingMetrics(SlidingSpec spec, SlidingJoin join, OperatorStateStore store) throws Exception {
        this.spec = spec;
        this.counts = join.counts();
        this.recall = join.recall();
        for (StoredTotal total : List.of(held, shed, returned, all)) {
            total.restore(store);
        }
        restoredRows = held.restored();
        settle();
    }

    /** Publishes the number of rows, between arrivals, when it is within the cap. */
    void settle() {
        entriesHeld = restoredRows + counts.added;
    }

    /** Replaces the share of the restored rows, which rescaling blurs, by their number. */
    void countedRestored(long rows) {
        restoredRows = rows;
    }

    void register(MetricGroup group, @Nullable Budget<?> budget) {
        group.gauge("entriesHeld", () -> entriesHeld);
        counter(group, "numRowsEvicted", () -> counts.evicted);
        if (spec.tracksMatches()) {
            counter(group, "numRowsUnmatched", () -> counts.unmatched);
            counter(group, "numOrphans", () -> counts.orphans);
        }
        if (recall != null) {
            group.gauge("estimatedRecall", () -> all() == 0 ? 1.0 : returned() / all());
        }
        if (budget != null) {
            group.gauge("maxEntries", spec::maxRows);
            counter(group, "numRowsShed", this::shed);
            if (budget.policy() instanceof KeySample sample) {
                group.gauge("samplingRate", sample::rate);
            }
        }
    }

    void save() throws Exception {
        held.save(entriesHeld);
        shed.save(shed());
        returned.save(Math.round(returned()));
        all.save(Math.round(all()));
    }

    /** Adds the losses to the job's result, where they are summed over the subtasks. */
    void publish(RuntimeContext context, String operator) {
        String prefix = "weir/" + operator + "/";
        if (spec.isCapped()) {
            context.getLongCounter(prefix + "rows shed").add(shed());
        }
        if (recall != null) {
            context.getDoubleCounter(prefix + "results returned").add(returned());
            context.getDoubleCounter(prefix + "results in all").add(all());
        }
    }

    private long shed() {
        return shed.restored() + counts.shed;
    }

    private double returned() {
        return returned.restored() + (recall == null ? 0 : recall.returned());
    }

    private double all() {
        return all.restored() + (recall == null ? 0 : recall.all());
    }

    private static void counter(MetricGroup group, String name, LongSupplier count) {
        group.counter(name, new CounterView(count));
    }
}
