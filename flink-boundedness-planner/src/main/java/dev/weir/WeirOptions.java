package dev.weir;

import static org.apache.flink.configuration.ConfigOptions.key;

import dev.weir.runtime.JoinSettings;
import java.time.Duration;
import org.apache.flink.configuration.ConfigOption;

/**
 * The options that apply to a whole query. Those about one table start with {@code weir.tables}.
 */
public final class WeirOptions {
    public static final ConfigOption<Mode> MODE =
            key("weir.mode")
                    .enumType(Mode.class)
                    .defaultValue(Mode.REPORT)
                    .withDescription("Whether Weir grades plans, rewrites them, or refuses them.");

    public static final ConfigOption<Long> MAX_ENTRIES =
            key("weir.max-entries")
                    .longType()
                    .defaultValue(JoinSettings.DEFAULT_MAX_ENTRIES)
                    .withDescription("The largest proven bound that counts as constant state.");

    public static final ConfigOption<Duration> FLUSH_INTERVAL =
            key("weir.flush-interval")
                    .durationType()
                    .defaultValue(JoinSettings.DEFAULT_FLUSH_INTERVAL)
                    .withDescription(
                            "The longest that rows wait to be reduced. Zero sends them at once.");

    public static final ConfigOption<Reaction> ON_VIOLATION =
            key("weir.on-violation")
                    .enumType(Reaction.class)
                    .defaultValue(Reaction.FAIL)
                    .withDescription("What happens to a row that contradicts a declaration.");

    private WeirOptions() {}

    /** How far Weir goes. */
    public enum Mode {
        /** Weir does nothing. */
        OFF,
        /** Grades appear in EXPLAIN and in the log. The job is Flink's own. */
        REPORT,
        /** Joins that qualify run on Weir's operators. */
        REWRITE,
        /** As rewrite, but a plan graded worse than {@code time} is refused. */
        STRICT
    }

    /** What happens to a row that breaks a promise. */
    public enum Reaction {
        /** The job fails, and names the row's value. */
        FAIL,
        /** The row is dropped and counted. */
        DROP
    }
}
