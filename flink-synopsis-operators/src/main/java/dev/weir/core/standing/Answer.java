package dev.weir.core.standing;

import dev.weir.core.standing.Piles.Pile;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What has come for one place among the answers: the parts, and later the line that they give. */
final class Answer {
    /** A line is held in pieces, as the tree reads and writes several records at a time. */
    private static final int PIECE_BYTES = 32 << 10;

    private final Piles piles;
    private final long place;
    private final @Nullable Pile[] byKind = new Pile[Part.KINDS];
    private int shardsOwing = Rows.SHARDS;
    private boolean needsShards = true;
    private long orderBarrier;

    Answer(Piles piles, long place) {
        this.piles = piles;
        this.place = place;
    }

    long place() {
        return place;
    }

    /** The last barrier that its order followed. */
    long orderBarrier() {
        return orderBarrier;
    }

    /** Takes note of a part, and returns the pile that is to hold it. */
    Pile receive(Tuple part) {
        int kind = Part.kindOf(part);
        if (kind == Part.ORDER) {
            needsShards = Order.from(part).kind() == Order.Kind.INVOKE;
        } else if (kind == Part.END) {
            shardsOwing -= (int) part.getLong(0);
        }
        if (kind == Part.ORDER || kind == Part.LINE) {
            orderBarrier = Part.barrierOf(part);
        }
        Pile pile = byKind[kind];
        if (pile == null) {
            pile = piles.new Pile(place, kind);
            byKind[kind] = pile;
        }
        return pile;
    }

    boolean has(int kind) {
        return byKind[kind] != null;
    }

    boolean hasAllParts() {
        return has(Part.ORDER) && (!needsShards || shardsOwing == 0);
    }

    Pile parts(int kind) {
        Pile pile = byKind[kind];
        return pile != null ? pile : piles.new Pile(place, kind);
    }

    Order order() {
        return Order.from(parts(Part.ORDER).iterator().next());
    }

    /** Throws the reason that a shard gave, if any did. */
    void checkRefusals() {
        if (has(Part.REFUSAL)) {
            throw new Refusal("%s", parts(Part.REFUSAL).iterator().next().get(0).text());
        }
    }

    /** The line is NULL if the command has no answer. */
    void finish(Value line) {
        if (line.isNull()) {
            addPiece(line);
            return;
        }
        byte[] bytes = line.bytes();
        for (int start = 0; start < bytes.length; start += PIECE_BYTES) {
            int end = Math.min(bytes.length, start + PIECE_BYTES);
            addPiece(Value.ofBytes(Arrays.copyOfRange(bytes, start, end)));
        }
    }

    private void addPiece(Value piece) {
        Tuple part = Part.behind(orderBarrier, Part.of(Part.LINE, place, piece));
        receive(part).add(part);
    }

    /** Empty if the command has no answer. */
    String line() {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (Tuple piece : parts(Part.LINE)) {
            if (!piece.isNull(0)) {
                line.writeBytes(piece.get(0).bytes());
            }
        }
        return line.toString(StandardCharsets.UTF_8);
    }

    /** Removes some of the parts that the line was made of. Returns whether all are gone. */
    boolean discardSomeInput() {
        for (int kind = 0; kind < Part.KINDS; kind++) {
            Pile pile = byKind[kind];
            if (kind != Part.LINE && pile != null) {
                if (!pile.discardSome()) {
                    return false;
                }
                byKind[kind] = null;
            }
        }
        return true;
    }

    void discardLine() {
        Pile line = parts(Part.LINE);
        boolean isGone = false;
        while (!isGone) {
            isGone = line.discardSome();
        }
    }

    void saveTo(List<Tuple> saved) {
        for (Pile pile : byKind) {
            if (pile != null) {
                saved.addAll(pile.onHeap());
            }
        }
    }
}
