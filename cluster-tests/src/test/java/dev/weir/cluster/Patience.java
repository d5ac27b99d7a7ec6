package dev.weir.cluster;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** How long the tests wait. Only a failing test waits that long. */
final class Patience {
    static final Duration LIMIT = Duration.ofMinutes(4);

    private Patience() {}

    static ConditionFactory await(String what) {
        return Awaitility.await(what)
                .atMost(LIMIT)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(250));
    }
}
