package dev.weir.core.sliding;

import dev.weir.core.tree.Page;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record of a sliding join's tree. Most are only tested and paired, so one that was found in a
 * page is taken apart only as far as it is asked.
 */
public final class StoredRow {
    // The last cells of the content, counted from its end.
    private static final int DEADLINE = 3;
    private static final int MARK = 2;
    private static final int PAYLOAD = 1;

    private final int side;
    private Page page;
    private int position;
    private @Nullable Tuple address;
    private @Nullable Tuple content;

    /** That of the content, which lies three references further. */
    private byte @Nullable [] payload;

    /** Whether a row can still be returned as unmatched. Savepoints hold the ordinal. */
    enum Mark {
        UNMATCHED,
        MATCHED,

        /**
         * It was returned as unmatched at the end of input, and the job has been restored since.
         */
        RETURNED;

        private static final List<Mark> BY_ORDINAL = List.of(values());

        @SuppressWarnings("EnumOrdinal") // Savepoints hold it.
        private int number() {
            return ordinal();
        }
    }

    StoredRow(Tuple address, Tuple content) {
        this((int) address.getLong(0), Page.EMPTY_ROOT, 0);
        this.address = address;
        this.content = content;
    }

    StoredRow(int side, Page page, int position) {
        this.side = side;
        this.page = page;
        this.position = position;
    }

    static Tuple contentOf(Tuple cells, long deadline, Mark mark, byte[] payload) {
        Tuple content = cells.resized(cells.size() + DEADLINE);
        content.set(content.size() - DEADLINE, deadline);
        content.set(content.size() - MARK, mark.number());
        content.set(content.size() - PAYLOAD, Value.ofBytes(payload));
        return content;
    }

    /** Its key in the tree, which starts with its side and ends with its sequence number. */
    public Tuple address() {
        if (address == null) {
            address = page.key(position);
        }
        return address;
    }

    /** Its cells, then its deadline, its mark, and its payload. */
    public Tuple content() {
        if (content == null) {
            content = page.value(position);
        }
        return content;
    }

    Tuple cells() {
        return content().resized(content().size() - DEADLINE);
    }

    public int side() {
        return side;
    }

    public long sequence() {
        return address != null ? address.getLong(address.size() - 1) : page.longInKey(position, -1);
    }

    /** One of its cells, which must hold a long. */
    long longIn(int cell) {
        return content != null ? content.getLong(cell) : page.longInValue(position, cell);
    }

    public long deadline() {
        return fromEnd(DEADLINE);
    }

    static long deadlineIn(Page leaf, int position) {
        return leaf.longInValue(position, -DEADLINE);
    }

    public boolean hasMatched() {
        return mark() != Mark.UNMATCHED;
    }

    Mark mark() {
        return Mark.BY_ORDINAL.get((int) fromEnd(MARK));
    }

    /** The array in which the payload lies. Nobody may change it. */
    public byte[] payloadArray() {
        return content != null ? payload() : page.bytes();
    }

    public int payloadStart() {
        return content != null ? 0 : page.tailStart(position);
    }

    public int payloadEnd() {
        return content != null ? payload().length : page.tailEnd(position);
    }

    /** Makes it another row of its side, which spares a walk over partners an object for each. */
    StoredRow moveTo(Page leaf, int at) {
        page = leaf;
        position = at;
        address = null;
        content = null;
        payload = null;
        return this;
    }

    Tuple contentWith(long deadline, Mark mark) {
        Tuple changed = content().copy();
        changed.set(changed.size() - DEADLINE, deadline);
        changed.set(changed.size() - MARK, mark.number());
        return changed;
    }

    public byte[] payload() {
        if (payload == null) {
            payload = content().get(content().size() - PAYLOAD).bytes();
        }
        return payload;
    }

    private long fromEnd(int cell) {
        return content != null
                ? content.getLong(content.size() - cell)
                : page.longInValue(position, -cell);
    }
}
