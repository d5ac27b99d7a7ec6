package dev.weir.runtime.cache;

import java.util.Arrays;

/** A place in an array, at which numbers have seven bits in a byte, lowest first. */
final class Varints {
    private static final int LONGEST = 10;

    byte[] bytes;
    int at;

    Varints() {
        this(new byte[0]);
    }

    Varints(byte[] bytes) {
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
        reserve(LONGEST);
        at = write(number, bytes, at);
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

    /** Returns where the number ends. */
    static int write(long number, byte[] into, int from) {
        int to = from;
        long rest = number;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            into[to++] = (byte) (rest | 0x80);
        }
        into[to] = (byte) rest;
        return to + 1;
    }
}
