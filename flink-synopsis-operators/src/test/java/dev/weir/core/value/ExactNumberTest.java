package dev.weir.core.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExactNumberTest {
    private static final double[] EDGES = {
        0.0, -0.0, 1, -1, 0.1, 0.5, 3, 0x1p53, Double.MIN_VALUE, -Double.MIN_NORMAL, Double.MAX_VALUE,
        -Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN
    };

    private final Random random = new Random(1);

    @Test
    void oneStepRoundsAsTheProcessorDoes() {
        for (int i = 0; i < 20_000; i++) {
            double a = any();
            double b = random.nextBoolean() ? any() : a * random.nextGaussian();
            double c = random.nextBoolean() ? any() : -a * b;
            ExactNumber product = stored(ExactNumber.of(a).times(ExactNumber.of(b)));
            assertSame(stored(ExactNumber.of(a).plus(ExactNumber.of(b))), a + b);
            assertSame(product, a * b);
            assertSame(product.plus(ExactNumber.of(c)), Math.fma(a, b, c));
        }
    }

    @Test
    void aLongSumIsRoundedOnce() {
        ExactNumber sum = ExactNumber.of(0);
        BigDecimal expected = BigDecimal.ZERO;
        for (int i = 0; i < 500; i++) {
            double term = Math.scalb(random.nextGaussian(), random.nextInt(-80, 80));
            sum = stored(sum.plus(ExactNumber.of(term)));
            expected = expected.add(new BigDecimal(term));
            assertSame(sum, Double.parseDouble(expected.toString()));
        }
    }

    @Test
    void bytesInSavedStateKeepTheirMeaning() {
        assertThat(ExactNumber.of(-0.75).toBytes()).containsExactly(-1, -1, -1, -1, -2, -3);
        assertSame(ExactNumber.read(Tuple.of(OrderedDouble.encode(0.1)), 0), 0.1);
    }

    private double any() {
        return random.nextInt(3) == 0
                ? EDGES[random.nextInt(EDGES.length)]
                : Double.longBitsToDouble(random.nextLong());
    }

    private static ExactNumber stored(ExactNumber number) {
        Tuple row = new Tuple(1);
        number.write(row, 0);
        return ExactNumber.read(row, 0);
    }

    private static void assertSame(ExactNumber actual, double expected) {
        assertThat(Double.toHexString(actual.doubleValue())).isEqualTo(Double.toHexString(expected));
    }
}
