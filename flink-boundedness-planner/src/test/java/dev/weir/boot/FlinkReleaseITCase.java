package dev.weir.boot;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FlinkReleaseITCase {
    @Test
    void testsRunOnTheReleaseThatTheBuildAskedFor() {
        assertThat(FlinkRelease.running().version())
                .isEqualTo(System.getProperty("weir.flink-version"));
    }

    @Test
    void onlyAnUntestedReleaseGetsAWarning() {
        assertThat(new FlinkRelease("2.2.1").warning()).isEmpty();
        assertThat(new FlinkRelease("2.4.0").warning().orElseThrow())
                .contains("Flink 2.4.0", "tested only with 2.2.0, 2.2.1, 2.3.0");
    }
}
