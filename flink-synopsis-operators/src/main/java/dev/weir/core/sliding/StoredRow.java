package dev.weir.core.sliding;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;

/**
 * A record of a sliding join's tree.
 *
 * @param address its key in the tree, which starts with its side and ends with its sequence number
 * @param content its cells, then its deadline, whether it has matched, and its payload
 */
public record StoredRow(Tuple address, Tuple content) {
    private static final int DEADLINE = 3;
    private static final int MATCHED = 2;
    private static final int PAYLOAD = 1;

    static Tuple contentOf(Tuple cells, long deadline, boolean matched, byte[] payload) {
        Tuple content = cells.resized(cells.size() + DEADLINE);
        content.set(content.size() - DEADLINE, deadline);
        content.set(content.size() - MATCHED, matched ? 1 : 0);
        content.set(content.size() - PAYLOAD, Value.ofBytes(payload));
        return content;
    }

    public int side() {
        return (int) address.getLong(0);
    }

    public long sequence() {
        return address.getLong(address.size() - 1);
    }

    public long deadline() {
        return content.getLong(content.size() - DEADLINE);
    }

    public boolean hasMatched() {
        return content.getLong(content.size() - MATCHED) != 0;
    }

    public byte[] payload() {
        return content.get(content.size() - PAYLOAD).bytes();
    }

    Tuple contentWith(long deadline, boolean matched) {
        Tuple changed = content.copy();
        changed.set(changed.size() - DEADLINE, deadline);
        changed.set(changed.size() - MATCHED, matched ? 1 : 0);
        return changed;
    }
}
