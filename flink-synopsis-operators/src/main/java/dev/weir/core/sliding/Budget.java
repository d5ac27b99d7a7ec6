package dev.weir.core.sliding;

import dev.weir.core.shedding.HeldRow;
import dev.weir.core.shedding.Victims;
import dev.weir.core.value.Tuple;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one subtask holds, over all its keys and both sides, and the policy that picks
 * among them.
 */
public final class Budget<K> {
    private final int limit;
    private final Victims policy;
    private final Supplier<K> currentKey;
    private final Map<Long, Located<K>> rows = new HashMap<>();

    /** The sequence numbers of rows that have matched, of which the policy has yet to hear. */
    private final long[] matched = new long[64];

    private final @Nullable HeldRow[] found = new HeldRow[matched.length];
    private int matchedCount;

    /** A held row, and where in the keyed state it is. */
    public static final class Located<K> extends HeldRow {
        private final K stateKey;
        private Tuple address;

        Located(StoredRow row, long key, boolean hasMatched, K stateKey) {
            super(row.side(), key, row.sequence(), row.deadline(), hasMatched ? 1 : 0);
            this.stateKey = stateKey;
            this.address = row.address();
        }

        public K stateKey() {
            return stateKey;
        }

        public Tuple address() {
            return address;
        }
    }

    public Budget(int limit, Victims policy, Supplier<K> currentKey) {
        this.limit = limit;
        this.policy = policy;
        this.currentKey = currentKey;
    }

    /** Adds a row of the current key. After a restore, rows must come in their order of arrival. */
    public void add(StoredRow row, long key, boolean hasMatched) {
        Located<K> located = new Located<>(row, key, hasMatched, currentKey.get());
        rows.put(row.sequence(), located);
        policy.add(located);
    }

    /** The next row to shed, or null if all may stay. */
    @SuppressWarnings("unchecked") // The policy returns the rows that it was given.
    public @Nullable Located<K> nextVictim(Clocks clocks) {
        return (Located<K>) policy.next(rows.size() > limit, clocks::of);
    }

    public Victims policy() {
        return policy;
    }

    void moved(StoredRow row) {
        Objects.requireNonNull(rows.get(row.sequence())).address = row.address();
    }

    void matched(StoredRow row) {
        if (matchedCount == matched.length) {
            reportMatches();
        }
        matched[matchedCount++] = row.sequence();
    }

    /** Must follow the matches of each arrival. Looked up together, their cache misses overlap. */
    void reportMatches() {
        for (int i = 0; i < matchedCount; i++) {
            found[i] = rows.get(matched[i]);
        }
        for (int i = 0; i < matchedCount; i++) {
            HeldRow row = found[i];
            if (row != null) {
                policy.matched(row);
            }
        }
        matchedCount = 0;
    }

    void remove(StoredRow row) {
        Located<K> located = rows.remove(row.sequence());
        if (located != null) {
            policy.remove(located);
        }
    }
}
