package dev.weir.runtime.cache;

/**
 * A Bloom filter of 16 bits over all that the backend was given of one key: its states, and the
 * names in its maps. It spares the read of a state that is empty, or of a name that is new.
 *
 * <p>It lies beside the key's record, but only in memory, as the numbers of states and the bytes of
 * names can change with a restore.
 */
final class Traces {
    static final int BYTES = Character.BYTES;
    static final int NONE = 0;
    static final int UNKNOWN = 0xFFFF;

    private static final int FOR_STATES = 4;
    private static final int FOR_NAMES = Character.SIZE - FOR_STATES;

    private Traces() {}

    static int ofState(int state) {
        return 1 << (state % FOR_STATES);
    }

    static int ofName(int state, byte[] bytes, int from, int length) {
        int place = Math.floorMod(Hashes.of(bytes, from, length) + state, FOR_NAMES);
        return ofState(state) | 1 << (FOR_STATES + place);
    }

    static boolean cover(int traces, int wanted) {
        return (traces & wanted) == wanted;
    }
}
