package dev.weir.runtime.state;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.jspecify.annotations.Nullable;

/**
 * A backend's current key, in the form that a {@link KeyIndex} holds: a few words if its bytes are
 * short, or else an object. It is serialized once for each time that it is selected.
 */
final class CurrentKey<K> {
    /** Enough for two numbers of SQL, or a text of 27 characters on a DataStream. */
    static final int WORDS = 4;

    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    /** What the objects around the bytes of a key take, at most. */
    private static final int BYTES_AROUND_OBJECT = 112;

    private final KeyedStateBackend<K> backend;
    private final TypeSerializer<K> serializer;
    private final boolean bytesDecide;
    private final DataOutputSerializer buffer = new DataOutputSerializer(2 * WORDS * Long.BYTES);
    private final byte[] unpacked = new byte[WORDS * Long.BYTES];
    private final DataInputDeserializer in = new DataInputDeserializer();
    private final long[] words = new long[WORDS];
    private @Nullable K read;
    private int hash;
    private boolean isShort;

    /** Takes whether two keys are the same exactly if their bytes are. */
    CurrentKey(KeyedStateBackend<K> backend, boolean bytesDecide) {
        this.backend = backend;
        this.bytesDecide = bytesDecide;
        serializer = backend.getKeySerializer();
        // The next key can be the same object with another value.
        backend.registerKeySelectionListener(key -> read = null);
    }

    /** The methods on the current key must follow this one. */
    @SuppressWarnings("ReferenceEquality")
    int hash() {
        K key = backend.getCurrentKey();
        return key == read ? hash : hashOf(key);
    }

    int hashOf(K key) {
        read = key;
        hash = bytesDecide ? readBytes(lengthOf(key)) : key.hashCode();
        return hash;
    }

    /** Takes the words and the hash of the current key, which is short. */
    void assume(long[] held, int at, int itsHash) {
        System.arraycopy(held, at, words, 0, WORDS);
        read = backend.getCurrentKey();
        hash = itsHash;
        isShort = true;
    }

    private int readBytes(int length) {
        isShort = length <= unpacked.length;
        byte[] bytes = buffer.getSharedBuffer();
        long sum = 0;
        for (int i = 0; i < WORDS || i * Long.BYTES < length; i++) {
            long word = wordOf(bytes, i * Long.BYTES, length);
            sum = (Long.rotateLeft(sum, Integer.SIZE) + word) * GOLDEN_RATIO;
            sum ^= sum >>> 29;
            words[i % WORDS] = word;
        }
        return (int) ((sum * GOLDEN_RATIO) >>> Integer.SIZE);
    }

    /** It is padded with zeros. No key's bytes begin with another's, so they stay apart. */
    private static long wordOf(byte[] bytes, int from, int end) {
        if (from + Long.BYTES <= end) {
            return (long) LONGS.get(bytes, from);
        }
        if (from >= end) {
            return 0;
        }
        return from + Long.BYTES <= bytes.length
                ? (long) LONGS.get(bytes, from) & ((1L << (Byte.SIZE * (end - from))) - 1)
                : (long)
                        LONGS.get(
                                Arrays.copyOf(Arrays.copyOfRange(bytes, from, end), Long.BYTES), 0);
    }

    /** Writes a short key's words and returns null, or returns what stands for another key. */
    @Nullable Object copyTo(long[] held, int at) {
        if (isShort) {
            System.arraycopy(words, 0, held, at, WORDS);
            return null;
        }
        return bytesDecide ? buffer.getCopyOfBuffer() : read;
    }

    boolean is(long[] held, int at, @Nullable Object wide) {
        if (wide == null) {
            long difference = 0;
            for (int i = 0; i < WORDS; i++) {
                difference |= held[at + i] ^ words[i];
            }
            return isShort && difference == 0;
        }
        if (!bytesDecide) {
            return wide.equals(read);
        }
        byte[] bytes = (byte[]) wide;
        return !isShort
                && Arrays.equals(
                        bytes, 0, bytes.length, buffer.getSharedBuffer(), 0, buffer.length());
    }

    /** The key for what {@link #copyTo} has given. */
    @SuppressWarnings("unchecked")
    K keyOf(long[] held, int at, @Nullable Object wide) {
        if (wide != null && !bytesDecide) {
            return (K) wide;
        }
        for (int i = 0; i < WORDS; i++) {
            LONGS.set(unpacked, i * Long.BYTES, held[at + i]);
        }
        try {
            in.setBuffer(wide == null ? unpacked : (byte[]) wide);
            return serializer.deserialize(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** About how much of the heap that takes. */
    @SuppressWarnings("unchecked")
    int weightOf(Object wide) {
        return bytesDecide
                ? 2 * Long.BYTES + ((byte[]) wide).length
                : BYTES_AROUND_OBJECT + lengthOf((K) wide);
    }

    /** The length of the current key in a snapshot. */
    int length() {
        return lengthOf(backend.getCurrentKey());
    }

    private int lengthOf(K key) {
        try {
            buffer.clear();
            serializer.serialize(key, buffer);
            return buffer.length();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
