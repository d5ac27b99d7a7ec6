package dev.weir.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cli.trial.Tally;
import dev.weir.report.PlanNode;
import dev.weir.report.QueryReport;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ComparisonTest {

    @Test
    void oneRunWithAnotherAnswerIsADisagreement() {
        Comparison comparison =
                compare(List.of(run(1, "a")), List.of(run(1, "a"), run(2, "a"), run(3, "b")));

        assertThat(comparison.answersAgree()).isFalse();
        assertThat(comparison.render()).contains("THE ANSWERS DIFFER");
    }

    @Test
    void theRunInStepMustAgreeToo() {
        Comparison timed = compare(List.of(run(1, "a")), List.of(run(1, "a")));
        SteppedRun inStep = new SteppedRun(7, new Tally(1, 1, "b".hashCode()));

        assertThat(
                        new Comparison(
                                        "name",
                                        "SELECT 1",
                                        timed.report(),
                                        timed.stock(),
                                        timed.weir(),
                                        inStep)
                                .render())
                .contains("at most 7 entries", "THE ANSWERS DIFFER");
    }

    @Test
    void showsTheMedianRunAndTheRange() {
        Comparison comparison =
                compare(List.of(run(90, "a"), run(10, "a"), run(20, "a")), List.of(run(5, "a")));

        assertThat(comparison.render())
                .containsPattern("stock Flink +1,000 B +2,000 B +20 ms +10, 90 ms")
                .contains("Same answer");
    }

    private static Comparison compare(List<Measurement> stock, List<Measurement> weir) {
        QueryReport report =
                new QueryReport(List.of(new PlanNode("Values", null, List.of(), null)));
        return new Comparison("name", "SELECT 1", report, stock, weir, null);
    }

    private static Measurement run(int millis, String value) {
        return new Measurement(
                1, 1_000, 2_000, Duration.ofMillis(millis), new Tally(millis, 1, value.hashCode()));
    }
}
