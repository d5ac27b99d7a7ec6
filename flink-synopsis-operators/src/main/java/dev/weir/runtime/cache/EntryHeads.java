package dev.weir.runtime.cache;

import java.util.Arrays;

/**
 * How an entry of a page begins in memory: the top byte of its key's hash, its {@link Traces}, the
 * length of its {@link ValueCopies}, and those. The backend gets only the first byte.
 */
final class EntryHeads {
    /** The length of one without copies. */
    static final int LEAST = 2 + Traces.BYTES;

    private EntryHeads() {}

    static void write(byte[] page, int start, byte tag, int traces, VarintBuffer copies) {
        page[start] = tag;
        page[start + 1] = (byte) traces;
        page[start + 2] = (byte) (traces >>> Byte.SIZE);
        page[start + LEAST - 1] = (byte) copies.at;
        System.arraycopy(copies.bytes, 0, page, start + LEAST, copies.at);
    }

    static int traces(byte[] page, int start) {
        return (page[start + 1] & 0xFF) | (page[start + 2] & 0xFF) << Byte.SIZE;
    }

    static int end(byte[] page, int start) {
        return start + LEAST + page[start + LEAST - 1];
    }

    /** A page as the backend has it. */
    static byte[] strip(byte[] page) {
        byte[] saved = new byte[page.length];
        int to = 0;
        for (VarintBuffer in = new VarintBuffer(page); in.at < page.length; ) {
            saved[to++] = page[in.at];
            in.at = end(page, in.at);
            to = copyRest(in, saved, to);
        }
        return Arrays.copyOf(saved, to);
    }

    /** Gives the entries of such a page heads that tell nothing. */
    static byte[] add(byte[] saved) {
        // An entry has a length, a deadline and a key, so it is no shorter than what it gains.
        byte[] page = new byte[2 * saved.length];
        VarintBuffer noCopies = new VarintBuffer();
        int to = 0;
        for (VarintBuffer in = new VarintBuffer(saved); in.at < saved.length; ) {
            write(page, to, saved[in.at++], Traces.UNKNOWN, noCopies);
            to = copyRest(in, page, to + LEAST);
        }
        return Arrays.copyOf(page, to);
    }

    /** Copies an entry from its length on, and returns where the copy ends. */
    private static int copyRest(VarintBuffer in, byte[] into, int to) {
        int from = in.at;
        int length = (int) in.read();
        in.at += length;
        System.arraycopy(in.bytes, from, into, to, in.at - from);
        return to + in.at - from;
    }
}
