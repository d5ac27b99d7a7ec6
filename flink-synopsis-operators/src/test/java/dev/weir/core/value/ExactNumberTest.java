package dev.weir.core.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExactNumberTest {
    private static final double[] EDGES = {
        0.0,
        -0.0,
        1,
        -1,
        0.1,
        0.5,
        3,
        0x1p53,
        Double.MIN_VALUE,
        -Double.MIN_NORMAL,
        Double.MAX_VALUE,
        -Double.MAX_VALUE,
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY,
        Double.NaN
    };

    private final Random random = new Random(1);

    @Test
    void oneStepRoundsAsTheProcessorDoes() {
        for (int i = 0; i < 20_000; i++) {
            double a = any();
            double b = random.nextBoolean() ? any() : a * random.nextGaussian();
            double c = random.nextBoolean() ? any() : -a * b;
            ExactNumber product = stored(ExactNumber.of(a).times(ExactNumber.of(b)));
            Tuple sum = Tuple.of(OrderedDouble.encode(a), OrderedDouble.encode(b));
            ExactNumber.add(sum, 0, sum, 1);
            assertSame(ExactNumber.read(sum, 0), a + b);
            assertSame(product, a * b);
            assertSame(product.plus(ExactNumber.of(c)), Math.fma(a, b, c));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 20, 80})
    void aLongSumIsRoundedOnce(int spread) {
        Tuple sum = new Tuple(1);
        BigDecimal expected = BigDecimal.ZERO;
        for (int i = 0; i < 500; i++) {
            double term = Math.scalb(random.nextGaussian(), random.nextInt(-spread, spread));
            ExactNumber.add(sum, 0, Tuple.of(OrderedDouble.encode(term)), 0);
            expected = expected.add(new BigDecimal(term));
            assertSame(ExactNumber.read(sum, 0), Double.parseDouble(expected.toString()));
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
        assertThat(Double.toHexString(actual.doubleValue()))
                .isEqualTo(Double.toHexString(expected));
    }
}
