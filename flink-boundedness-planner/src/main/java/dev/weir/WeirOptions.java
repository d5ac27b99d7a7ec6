package dev.weir;

import static org.apache.flink.configuration.ConfigOptions.key;

import dev.weir.core.admission.LateRows;
import dev.weir.core.shedding.SheddingPolicy;
import dev.weir.runtime.cache.CacheOptions;
import dev.weir.runtime.guard.GuardOptions;
import dev.weir.runtime.synopsis.JoinSettings;
import java.time.Duration;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;

/**
 * The options that apply to a whole query. Declarations start with {@code weir.keys} or {@code
 * weir.tables}.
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
                            "The longest that rows wait to be reduced, or the updates of a busy"
                                    + " aggregate, Top-N or join to be folded. Zero sends them at"
                                    + " once.");

    public static final ConfigOption<Boolean> ADAPTIVE_PROBES =
            key("weir.adaptive-probes")
                    .booleanType()
                    .defaultValue(true)
                    .withDescription(
                            "Whether a synopsis join of three or more inputs orders its probes by"
                                    + " the data.");

    public static final ConfigOption<Reaction> ON_VIOLATION =
            key("weir.on-violation")
                    .enumType(Reaction.class)
                    .defaultValue(Reaction.FAIL)
                    .withDescription("What happens to a row that contradicts a declaration.");

    public static final ConfigOption<MemorySize> GUARD_MEMORY = GuardOptions.MEMORY;

    public static final ConfigOption<MemorySize> CACHE_MEMORY = CacheOptions.MEMORY;

    public static final ConfigOption<String> REJECTS_TABLE =
            key("weir.rejects.table")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("A sink table that gets every row that Weir drops.");

    public static final ConfigOption<LateRows> LATE_ROWS =
            key("weir.late-rows")
                    .enumType(LateRows.class)
                    .defaultValue(LateRows.KEEP)
                    .withDescription(
                            "What a row behind its watermark gets. Exact joins evict rows by time"
                                    + " only under fail or drop.");

    public static final ConfigOption<Duration> ALLOWED_LATENESS =
            key("weir.allowed-lateness")
                    .durationType()
                    .defaultValue(Duration.ZERO)
                    .withDescription(
                            "How far a row may be behind its watermark. Rows are held that much"
                                    + " longer.");

    public static final ConfigOption<Boolean> REPLACE_TTL =
            ConfigOptions.key("weir.replace-ttl")
                    .booleanType()
                    .defaultValue(false)
                    .withDescription(
                            "Whether Weir takes over from table.exec.state.ttl the operators that"
                                    + " it bounds exactly. The TTL stays on the rest.");

    public static final ConfigOption<String> DISABLED_REWRITES =
            key("weir.disabled-rewrites")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "The rewrites that are never chosen, such as 'signed-synopsis,"
                                + " closing'. It keeps the operators, and so the savepoints, of a"
                                + " running job.");

    public static final ConfigOption<String> FALLBACK_WINDOW =
            key("weir.fallback.window")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "The window, such as '6 h' or '1000 rows', for a join that nothing else"
                                    + " bounds.");

    public static final ConfigOption<Boolean> FALLBACK_FREEZE =
            key("weir.fallback.freeze")
                    .booleanType()
                    .defaultValue(false)
                    .withDescription(
                            "Whether a join with a dimension evicts the facts whose lifetime is"
                                    + " over. Their results stand, whatever changes later.");

    public static final ConfigOption<Long> FALLBACK_MAX_ROWS =
            key("weir.fallback.max-rows")
                    .longType()
                    .noDefaultValue()
                    .withDescription("The most rows that one join holds, over all its subtasks.");

    public static final ConfigOption<MemorySize> FALLBACK_MEMORY =
            key("weir.fallback.memory")
                    .memoryType()
                    .noDefaultValue()
                    .withDescription(
                            "The most state that all capped joins of a job hold together.");

    public static final ConfigOption<SheddingPolicy> FALLBACK_POLICY =
            key("weir.fallback.policy")
                    .enumType(SheddingPolicy.class)
                    .defaultValue(SheddingPolicy.FREQUENCY)
                    .withDescription("Which rows a join at its cap gives up.");

    public static final ConfigOption<Double> FALLBACK_DISTINCT_ERROR =
            key("weir.fallback.distinct-error")
                    .doubleType()
                    .noDefaultValue()
                    .withDescription(
                            "The relative standard error, such as 0.01, with which a sketch may"
                                    + " count distinct values that nothing else bounds.");

    public static final ConfigOption<Boolean> STABLE_UIDS =
            key("weir.stable-uids")
                    .booleanType()
                    .noDefaultValue()
                    .withDescription(
                            "Whether Weir's operators get UIDs where Flink gives none. Unless set,"
                                    + " they do if Flink's UIDs are not disabled.");

    public static final ConfigOption<String> ADOPT_OPERATORS =
            key("weir.adopt.operators")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("The operators that take over the state of Flink's own.");

    public static final ConfigOption<String> ADOPT_KEEP =
            key("weir.adopt.keep")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("The operators of an adopted job that stay as they were.");

    public static final ConfigOption<String> ADOPT_STORED_UNTIL =
            key("weir.adopt.stored-until")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("A time that no row in an adopted savepoint is later than.");

    public static final ConfigOption<Duration> STANDING_RETENTION =
            key("weir.standing.retention")
                    .durationType()
                    .defaultValue(Duration.ofDays(1))
                    .withDescription("How much history standing queries can see.");

    public static final ConfigOption<Integer> STANDING_MAX_QUERIES =
            key("weir.standing.max-queries")
                    .intType()
                    .defaultValue(100_000)
                    .withDescription("The most standing queries that are registered at a time.");

    public static final ConfigOption<Integer> STANDING_MAX_ANSWER_ROWS =
            key("weir.standing.max-answer-rows")
                    .intType()
                    .defaultValue(500_000)
                    .withDescription("The most rows in the answer to a standing query.");

    public static final ConfigOption<MemorySize> STANDING_MAX_ANSWER_SIZE =
            key("weir.standing.max-answer-size")
                    .memoryType()
                    .defaultValue(MemorySize.ofMebiBytes(16))
                    .withDescription(
                            "The size of the largest answer to a standing query, as JSON.");

    public static final ConfigOption<MemorySize> STANDING_MATCH_MEMORY =
            key("weir.standing.match-memory")
                    .memoryType()
                    .defaultValue(MemorySize.ofMebiBytes(64))
                    .withDescription(
                            "The heap for the matches of standing queries, in each subtask.");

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
