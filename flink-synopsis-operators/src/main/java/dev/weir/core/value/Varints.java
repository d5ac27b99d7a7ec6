package dev.weir.core.value;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** Unsigned numbers in seven bits per byte, lowest first. */
public final class Varints {
    public static final int MOST_BYTES = 10;

    private Varints() {}

    public static int sizeOf(long number) {
        return (Long.SIZE + 6 - Long.numberOfLeadingZeros(number | 1)) / 7;
    }

    /** Returns where the number ends. */
    public static int write(long number, byte[] into, int from) {
        int to = from;
        long rest = number;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            into[to++] = (byte) (rest | 0x80);
        }
        into[to] = (byte) rest;
        return to + 1;
    }

    public static void write(long number, DataOutput out) throws IOException {
        byte[] bytes = new byte[MOST_BYTES];
        out.write(bytes, 0, write(number, bytes, 0));
    }

    public static long read(DataInput in) throws IOException {
        long number = 0;
        byte next = -1;
        for (int shift = 0; next < 0; shift += 7) {
            next = in.readByte();
            number |= (next & 0x7FL) << shift;
        }
        return number;
    }
}
