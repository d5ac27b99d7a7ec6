package dev.weir.runtime.cache;

import java.util.List;
import java.util.function.BiPredicate;
import org.apache.flink.api.common.state.State;
import org.jspecify.annotations.Nullable;

/** The states of a backend as sorted bytes, which a cache takes and gives as they are. */
public interface Columns {
    /** For a backend that is reached only through its states. */
    Columns NONE = state -> null;

    /** Null if the state does more than to store its bytes, as one with a TTL does. */
    @Nullable Column columnOf(State state);

    /** Ends a batch of writes. No read sees them before. */
    default void commit() {}

    /** A state without namespaces. The entry of a map is at its key's address and its name. */
    interface Column {
        byte[] addressOf(CachedKey key);

        byte @Nullable [] get(byte[] address);

        /** Shows the address and value of a map's entries. Returns false once the reader does. */
        boolean list(byte[] map, BiPredicate<byte[], byte[]> reader);

        /** Null deletes it. */
        void write(byte[] address, byte @Nullable [] value);

        /** Deletes the committed entries of some maps, which had best be in order. */
        void clear(List<byte[]> maps);
    }
}
