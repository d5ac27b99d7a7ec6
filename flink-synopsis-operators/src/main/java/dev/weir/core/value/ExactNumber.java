package dev.weir.core.value;

import java.math.BigInteger;
import java.nio.ByteBuffer;

/**
 * A sum or product of doubles that is rounded only when it is read: an odd number times a power of
 * two. Zeros, infinities and NaN combine as IEEE 754 says, but nothing overflows on the way.
 *
 * <p>A product of n doubles takes at most 2,098 n bits, and a sum one more each time its terms
 * double.
 */
public final class ExactNumber {
    private static final int PRECISION = 53;
    private static final int LEAST_EXPONENT = Double.MIN_EXPONENT - (PRECISION - 1);

    /** The first byte of a number that has digits. For others it is their infinite factors. */
    private static final byte HAS_DIGITS = -1;

    /** The first byte of a sum of two doubles. */
    private static final byte IS_PAIR = -2;

    private static final int DIGITS_START = 1 + Integer.BYTES;

    private final BigInteger digits;
    private final int exponent;

    /** Without digits, the value. With them, zero. */
    private final double special;

    private final int infiniteFactors;

    private ExactNumber(BigInteger digits, int exponent, double special, int infiniteFactors) {
        this.digits = digits;
        this.exponent = exponent;
        this.special = special;
        this.infiniteFactors = infiniteFactors;
    }

    public static ExactNumber of(double number) {
        if (number == 0 || !Double.isFinite(number)) {
            return special(number, number == 0 ? 0 : 1);
        }
        int lastBit = Math.max(Math.getExponent(number) - (PRECISION - 1), LEAST_EXPONENT);
        long whole = (long) Math.scalb(number, -lastBit);
        int zeros = Long.numberOfTrailingZeros(whole);
        return new ExactNumber(BigInteger.valueOf(whole >> zeros), lastBit + zeros, 0, 0);
    }

    /** The digits times two to the exponent. */
    public static ExactNumber of(BigInteger digits, int exponent) {
        int zeros = digits.getLowestSetBit();
        return zeros < 0
                ? special(0, 0)
                : new ExactNumber(digits.shiftRight(zeros), exponent + zeros, 0, 0);
    }

    private static ExactNumber special(double value, int infiniteFactors) {
        return new ExactNumber(BigInteger.ZERO, 0, value, Math.min(infiniteFactors, 2));
    }

    /** Reads what {@link #write} wrote, or the {@link OrderedDouble} code of a plain double. */
    public static ExactNumber read(Tuple row, int cell) {
        return row.isLong(cell)
                ? of(OrderedDouble.decode(row.getLong(cell)))
                : fromBytes(row.get(cell).bytes());
    }

    /**
     * Adds one cell to another. It runs for every input row, so it keeps a sum as a double and its
     * rounding error for as long as those two are exact.
     */
    public static void add(Tuple target, int cell, Tuple source, int sourceCell) {
        byte[] held = target.isLong(cell) ? null : target.get(cell).bytes();
        if (source.isLong(sourceCell) && (held == null || held[0] == IS_PAIR)) {
            double high = held == null ? OrderedDouble.decode(target.getLong(cell)) : half(held, 0);
            double low = held == null ? 0 : half(held, 1);
            double term = OrderedDouble.decode(source.getLong(sourceCell));
            double error = errorOfSum(high, term);
            if (errorOfSum(low, error) == 0) {
                writePair(high + term, low + error, target, cell);
                return;
            }
        }
        read(target, cell).plus(read(source, sourceCell)).write(target, cell);
    }

    /** What {@code a + b} rounds away. NaN if the sum is not finite. */
    private static double errorOfSum(double a, double b) {
        double sum = a + b;
        double ofB = sum - a;
        return (a - (sum - ofB)) + (b - ofB);
    }

    private static void writePair(double high, double low, Tuple row, int cell) {
        if (low == 0) {
            row.set(cell, OrderedDouble.encode(high));
        } else {
            ByteBuffer pair = ByteBuffer.allocate(1 + 2 * Double.BYTES);
            row.set(cell, Value.ofBytes(pair.put(IS_PAIR).putDouble(high).putDouble(low).array()));
        }
    }

    private static double half(byte[] pair, int which) {
        return ByteBuffer.wrap(pair).getDouble(1 + which * Double.BYTES);
    }

    /** A number that is a double takes no more room than one. */
    public void write(Tuple row, int cell) {
        int bits = digits.bitLength();
        if (infiniteFactors < 2
                && bits <= PRECISION
                && exponent >= LEAST_EXPONENT
                && exponent + bits <= Double.MAX_EXPONENT) {
            row.set(cell, OrderedDouble.encode(doubleValue()));
        } else {
            row.set(cell, Value.ofBytes(toBytes()));
        }
    }

    public static ExactNumber fromBytes(byte[] bytes) {
        if (bytes[0] == IS_PAIR) {
            return of(half(bytes, 0)).plus(of(half(bytes, 1)));
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        if (bytes[0] != HAS_DIGITS) {
            return special(in.getDouble(1), bytes[0]);
        }
        BigInteger digits = new BigInteger(bytes, DIGITS_START, bytes.length - DIGITS_START);
        return new ExactNumber(digits, in.getInt(1), 0, 0);
    }

    /** State holds these bytes, so they must never change. */
    public byte[] toBytes() {
        if (digits.signum() == 0) {
            ByteBuffer out = ByteBuffer.allocate(1 + Double.BYTES);
            return out.put((byte) infiniteFactors).putDouble(special).array();
        }
        byte[] own = digits.toByteArray();
        ByteBuffer out = ByteBuffer.allocate(DIGITS_START + own.length);
        return out.put(HAS_DIGITS).putInt(exponent).put(own).array();
    }

    public ExactNumber plus(ExactNumber other) {
        int infinite = Math.max(infiniteFactors, other.infiniteFactors);
        if (infinite > 0 || (digits.signum() == 0 && other.digits.signum() == 0)) {
            return special(special + other.special, infinite);
        }
        if (digits.signum() == 0 || other.digits.signum() == 0) {
            return digits.signum() == 0 ? other : this;
        }
        int least = Math.min(exponent, other.exponent);
        return of(inUnitsOf(least).add(other.inUnitsOf(least)), least);
    }

    public ExactNumber times(ExactNumber other) {
        return digits.signum() == 0 || other.digits.signum() == 0
                ? special(
                        signOrSpecial() * other.signOrSpecial(),
                        infiniteFactors + other.infiniteFactors)
                : new ExactNumber(digits.multiply(other.digits), exponent + other.exponent, 0, 0);
    }

    private double signOrSpecial() {
        return digits.signum() == 0 ? special : digits.signum();
    }

    /** The most factors of one term that were infinite or NaN, counted up to two. */
    public int infiniteFactors() {
        return infiniteFactors;
    }

    /** The power of two of the last bit that is set. Zero if none is. */
    public int exponent() {
        return exponent;
    }

    /** A finite number as a multiple of a power of two, which is at most its {@link #exponent}. */
    public BigInteger inUnitsOf(int power) {
        return digits.shiftLeft(exponent - power);
    }

    /** The nearest double, or the even one of two. */
    public double doubleValue() {
        if (digits.signum() == 0) {
            return special;
        }
        BigInteger size = digits.abs();
        int cut = Math.max(0, Math.max(size.bitLength() - PRECISION, LEAST_EXPONENT - exponent));
        long kept = size.shiftRight(cut).longValue();
        // The last digit is one, so only a cut of one digit is a tie.
        boolean roundsUp = cut > 0 && size.testBit(cut - 1) && (cut > 1 || kept % 2 == 1);
        return digits.signum() * Math.scalb((double) (roundsUp ? kept + 1 : kept), exponent + cut);
    }
}
