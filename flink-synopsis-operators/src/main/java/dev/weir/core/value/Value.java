package dev.weir.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** NULL, a whole number of any size, or text. They sort in that order. */
public final class Value implements Comparable<Value>, Serializable {
    private static final long serialVersionUID = 1L;

    public static final Value NULL = new Value(null, null);

    private static final int OVERHEAD_BYTES = 48;

    private final @Nullable BigInteger number;
    private final byte @Nullable [] bytes;

    private Value(@Nullable BigInteger number, byte @Nullable [] bytes) {
        this.number = number;
        this.bytes = bytes;
    }

    public static Value of(BigInteger number) {
        return new Value(number, null);
    }

    public static Value of(long number) {
        return of(BigInteger.valueOf(number));
    }

    public static Value of(String text) {
        return ofBytes(text.getBytes(UTF_8));
    }

    /** Text that sorts by its unsigned bytes. The caller gives up the array. */
    public static Value ofBytes(byte[] bytes) {
        return new Value(null, bytes);
    }

    public boolean isNull() {
        return number == null && bytes == null;
    }

    public boolean isNumber() {
        return number != null;
    }

    public boolean isText() {
        return bytes != null;
    }

    public BigInteger number() {
        return Objects.requireNonNull(number, "not a number");
    }

    /** The bytes of a text, which the caller must not change. */
    public byte[] bytes() {
        return Objects.requireNonNull(bytes, "not a text");
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }

    /** About how many bytes of the heap it takes. */
    public int weight() {
        int content = bytes != null ? bytes.length : number != null ? number.bitLength() / 8 : 0;
        return isNull() ? 0 : OVERHEAD_BYTES + content;
    }

    /** Adds to a number. Only zero may be added to anything else. */
    public Value plus(BigInteger offset) {
        return offset.signum() == 0 ? this : of(number().add(offset));
    }

    @Override
    public int compareTo(Value other) {
        if (number != null && other.number != null) {
            return number.compareTo(other.number);
        }
        if (bytes != null && other.bytes != null) {
            return Arrays.compareUnsigned(bytes, other.bytes);
        }
        return Integer.compare(rank(), other.rank());
    }

    private int rank() {
        return bytes != null ? 2 : number != null ? 1 : 0;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Value value && compareTo(value) == 0;
    }

    // Decides the key group of stored state, so it must never change.
    @Override
    public int hashCode() {
        return Arrays.hashCode(number != null ? number.toByteArray() : bytes);
    }

    @Override
    public String toString() {
        if (bytes != null) {
            return "'" + text().replace("'", "''") + "'";
        }
        return number != null ? number.toString() : "NULL";
    }
}
