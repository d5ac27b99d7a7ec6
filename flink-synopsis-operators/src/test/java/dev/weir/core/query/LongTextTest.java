package dev.weir.core.query;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class LongTextTest {
    private static String chain(int steps, String first, UnaryOperator<String> atEachStep) {
        String name = first;
        for (int step = 0; step < steps; step++) {
            name = atEachStep.apply("CASE(%s > %d, %s - 1, %s)".formatted(name, step, name, name));
        }
        return name;
    }

    @Test
    void shortTextStaysAsItIs() {
        assertThat(LongText.shorten("x".repeat(1_000))).isEqualTo("x".repeat(1_000));
    }

    @Test
    void formatWithShortenedNamesIsTheOneThatSpellsThemOut() {
        String shortened = chain(9, "o.price", LongText::shorten);
        String full = chain(9, "o.price", UnaryOperator.identity());
        assertThat(shortened).hasSizeLessThanOrEqualTo(1_000);
        assertThat(full).hasSizeGreaterThan(100_000);
        assertThat(LongText.areSame("rows of " + full + ", k", "rows of " + shortened + ", k"))
                .isTrue();
        assertThat(LongText.areSame(full.replace("> 8", "> 9"), shortened)).isFalse();
    }

    @Test
    void namesDifferAlthoughTheirLengthIsBeyondCounting() {
        String head = "x".repeat(300);
        assertThat(chain(80, head + "a", LongText::shorten))
                .hasSizeLessThanOrEqualTo(1_000)
                .isNotEqualTo(chain(80, head + "b", LongText::shorten));
    }
}
