package dev.weir.runtime.cache;

import dev.weir.core.value.Varints;
import java.util.Arrays;

/** A place in a growing array of {@link Varints}. */
final class VarintBuffer {
    byte[] bytes;
    int at;

    VarintBuffer() {
        this(new byte[0]);
    }

    VarintBuffer(byte[] bytes) {
        this.bytes = bytes;
    }

    long read() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[at++];
            number |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return number;
            }
        }
    }

    /** Takes a number whose sign is in its lowest bit. */
    long readSigned() {
        long number = read();
        return (number >>> 1) ^ -(number & 1);
    }

    void write(long number) {
        reserve(Varints.MOST_BYTES);
        at = Varints.write(number, bytes, at);
    }

    void writeSigned(long number) {
        write((number << 1) ^ (number >> 63));
    }

    void append(byte[] others, int length) {
        reserve(length);
        System.arraycopy(others, 0, bytes, at, length);
        at += length;
    }

    void reserve(int more) {
        if (bytes.length - at < more) {
            bytes = Arrays.copyOf(bytes, 2 * (at + more));
        }
    }
}
