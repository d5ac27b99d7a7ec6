package dev.weir.core.standing;

import dev.weir.core.standing.Matches.Phase;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the matches of all filters current. They are only a cache of the history: none is saved,
 * and a restore fills them again.
 */
final class Matcher {
    /** A trim visits every filter. Until then, the windows leave out the expired matches. */
    private static final int SWEEPS_PER_TRIM = 8;

    private final History history;
    private final long maxBytes;
    private final QueryIndex index = new QueryIndex();
    private final Set<Matches> indexed = new LinkedHashSet<>();
    private final Set<Matches> waiting = new LinkedHashSet<>();
    private final List<Matches> keepers = new ArrayList<>();
    private List<Matches> filling = List.of();
    private History.@Nullable Walk backfill;
    private long horizon = Long.MIN_VALUE;
    private long sweeps;
    private long kept;
    private long bytes;
    private boolean postpones;

    /** Whether some of the filters that wait have been postponed once already. */
    private boolean isOverdue;

    Matcher(History history, long maxBytes) {
        this.history = history;
        this.maxBytes = maxBytes;
    }

    long kept() {
        return kept;
    }

    void open(Matches matches) {
        waiting.add(matches);
    }

    void postpone(boolean newcomers) {
        postpones = newcomers;
        isOverdue |= !newcomers && !waiting.isEmpty();
    }

    void close(Matches matches) {
        kept -= matches.size();
        bytes -= matches.close();
        waiting.remove(matches);
        if (indexed.remove(matches)) {
            index.remove(matches);
        }
    }

    void match(Tuple row) {
        match(row, index);
    }

    private void match(Tuple row, QueryIndex filters) {
        if (Rows.timeOf(row) <= horizon) {
            return;
        }
        filters.probe(
                row,
                matches -> {
                    if (matches.accepts(row)) {
                        keepers.add(matches);
                    }
                });
        if (keepers.isEmpty()) {
            return;
        }
        Matches.Kept shared = new Matches.Kept(row, keepers.size());
        keepers.forEach(matches -> matches.keep(shared));
        kept += keepers.size();
        bytes += shared.totalBytes();
        keepers.clear();
        if (bytes > maxBytes) {
            closeLargest();
        }
    }

    /** The filters with most matches gain least over a scan. */
    private void closeLargest() {
        List<Matches> largestFirst = new ArrayList<>(indexed);
        largestFirst.sort(Comparator.comparingLong(Matches::bytes).reversed());
        for (int i = 0; bytes > maxBytes - maxBytes / 8; i++) {
            close(largestFirst.get(i));
        }
    }

    void trim(long newHorizon) {
        horizon = newHorizon;
        if (++sweeps % SWEEPS_PER_TRIM != 0) {
            return;
        }
        kept = 0;
        for (Matches matches : indexed) {
            bytes -= matches.trim(horizon);
            kept += matches.size();
        }
    }

    /** Does a little of the backfill. Returns false if there was nothing to do. */
    boolean step(boolean isUrgent) {
        if (backfill == null) {
            if (waiting.isEmpty() || (postpones && !isOverdue && !isUrgent)) {
                return false;
            }
            isOverdue = false;
            backfill = startBackfill();
        } else if (!backfill.step()) {
            filling.forEach(matches -> matches.enter(Phase.READY));
            filling = List.of();
            backfill = null;
        }
        return true;
    }

    /** All filters that wait share one pass over the history. */
    private History.Walk startBackfill() {
        QueryIndex newcomers = new QueryIndex();
        BitSet tables = new BitSet();
        long after = Long.MAX_VALUE;
        filling = List.copyOf(waiting);
        waiting.clear();
        for (Matches matches : filling) {
            matches.enter(Phase.FILLING);
            newcomers.add(matches);
            index.add(matches);
            indexed.add(matches);
            tables.set(matches.table());
            after = Math.min(after, matches.after());
        }
        return history.replay(tables, after, row -> match(row, newcomers));
    }
}
