package dev.weir.core.analysis;

import dev.weir.core.analysis.StreamLayout.KeyPart;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.query.Size;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One synopsis for each stream, which join only with each other.
 *
 * <p>When duplicates count, one branch holds all alternatives, so that rows which satisfy several
 * are counted once. Otherwise each alternative has a branch, and one more for each MIN or MAX.
 *
 * @param extreme the position of the measure that it serves, or {@link #NO_EXTREME}
 */
public record Branch(List<Closure> alternatives, List<StreamLayout> streams, int extreme) {
    public static final int NO_EXTREME = -1;

    /** The edges between streams that every alternative has. */
    public List<Edge> sharedJoins() {
        List<Edge> shared = new ArrayList<>(alternatives.get(0).joins());
        alternatives.forEach(alternative -> shared.retainAll(alternative.joins()));
        return shared;
    }

    public boolean areSame(int left, int right) {
        return alternatives.stream().allMatch(alternative -> alternative.areSame(left, right));
    }

    /** The bits of all its alternatives. */
    public long allAlternatives() {
        return -1L >>> (Long.SIZE - alternatives.size());
    }

    /** Joins the keys that the alternatives need of one stream into one key. */
    static StreamLayout concatenate(List<StreamLayout> layouts) {
        if (layouts.size() == 1) {
            return layouts.get(0);
        }
        Map<Cell, KeyPart> parts = new LinkedHashMap<>();
        for (int i = 0; i < layouts.size(); i++) {
            for (KeyPart part : layouts.get(i).key()) {
                KeyPart own = new KeyPart(part.column(), part.bucketing(), 1L << i, part.width());
                parts.merge(new Cell(part.column(), part.bucketing()), own, Branch::share);
            }
        }
        // A row passes some of the alternatives, and has a key of each that it passes.
        Size byAlternative = Size.ONE;
        Size perKey = Size.ONE;
        Size byPart = Size.ONE;
        for (StreamLayout layout : layouts) {
            byAlternative = byAlternative.times(layout.entries().plus(Size.ONE));
            perKey = perKey.times(layout.entriesPerKey().plus(Size.ONE));
            byPart = byPart.times(Size.of(2));
        }
        for (KeyPart part : parts.values()) {
            byPart = byPart.times(part.width());
        }
        Size entries = byAlternative.min(byPart);
        return new StreamLayout(List.copyOf(parts.values()), List.of(), null, entries, perKey);
    }

    private static KeyPart share(KeyPart a, KeyPart b) {
        long alternatives = a.alternatives() | b.alternatives();
        return new KeyPart(a.column(), a.bucketing(), alternatives, a.width().plus(b.width()));
    }

    private record Cell(int column, Bucketing bucketing) {}
}
