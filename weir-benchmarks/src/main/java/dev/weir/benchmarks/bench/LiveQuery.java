package dev.weir.benchmarks.bench;

import dev.weir.benchmarks.trial.SimulatedClockBackend;
import dev.weir.benchmarks.trial.TableRows;
import dev.weir.benchmarks.trial.Trial;
import java.time.Duration;
import org.apache.flink.table.data.RowData;

/**
 * A query on keys that come and go, whose state grows on stock Flink.
 *
 * @param weir its job, with the declarations that bound it
 * @param span the event time through which the rows of each table are spread evenly
 * @param retention how long a key is needed, which is the TTL that a user would pick
 * @param isMisplanned whether Flink gives a wrong changelog without mini-batch
 */
record LiveQuery(
        String name, Contender weir, Duration span, Duration retention, boolean isMisplanned) {

    LiveQuery(String name, Contender weir, Duration span, Duration retention) {
        this(name, weir, span, retention, false);
    }

    Contender job(Lineup place, String backend) {
        Contender base =
                weir.named(place.title())
                        .on(backend)
                        .with("execution.checkpointing.incremental", "true")
                        .live();
        return switch (place) {
            case WEIR -> base;
            case WEIR_MINI_BATCH -> base.withMiniBatch();
            case STOCK -> isMisplanned ? base.withoutWeir().inexact() : base.withoutWeir();
            case MINI_BATCH -> base.withoutWeir().withMiniBatch();
            case TTL -> withTtl(base.withoutWeir(), backend);
        };
    }

    LiveQuery with(String option, String value) {
        return new LiveQuery(name, weir.with(option, value), span, retention, isMisplanned);
    }

    LiveQuery reading(Trial.Feeds feeds) {
        return new LiveQuery(name, weir.reading(feeds), span, retention, isMisplanned);
    }

    /**
     * On the wall clock, nothing would expire in a run that reads hours in seconds. So the TTL's
     * clock is the sources' event time. Operators trail it by the rows in flight, and can lose
     * rows.
     */
    private Contender withTtl(Contender stock, String backend) {
        return stock.with(SimulatedClockBackend.around(backend))
                .with("table.exec.state.ttl", retention.toMillis() + " ms")
                .reading(
                        (table, definition) -> {
                            SimulatedClockBackend.setClock(0);
                            return new Ticking(weir.feeds().of(table, definition), span.toMillis());
                        })
                .inexact();
    }

    /** Rows that move the simulated clock as they are read. */
    private record Ticking(TableRows rows, long spanMillis) implements TableRows {
        private static final int ROWS_PER_TICK = 64;

        @Override
        public long size() {
            return rows.size();
        }

        @Override
        public RowData row(long index) {
            if (index % ROWS_PER_TICK == 0) {
                SimulatedClockBackend.advanceClock((long) ((double) spanMillis * index / size()));
            }
            return rows.row(index);
        }

        @Override
        public boolean isChangelog() {
            return rows.isChangelog();
        }
    }
}
