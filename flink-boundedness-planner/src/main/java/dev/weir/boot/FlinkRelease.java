package dev.weir.boot;

import java.util.List;
import java.util.Optional;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** A release of Flink. Weir builds on the planner's internals, which any release may change. */
record FlinkRelease(String version) {
    static final List<String> TESTED = List.of("2.2.0", "2.2.1", "2.3.0");

    static FlinkRelease running() {
        return new FlinkRelease(EnvironmentInformation.getVersion());
    }

    /** What to tell the user, unless Weir is tested with this release. */
    Optional<String> warning() {
        if (TESTED.contains(version)) {
            return Optional.empty();
        }
        return Optional.of(
                "This is Flink %s, and Weir is tested only with %s. Compare a job's results before you rely on it, or set 'weir.mode' to 'off'."
                        .formatted(version, String.join(", ", TESTED)));
    }
}
