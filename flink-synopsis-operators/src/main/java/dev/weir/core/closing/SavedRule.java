package dev.weir.core.closing;

import java.util.List;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * What a restore needs of the {@link ClosingRule} that a savepoint names.
 *
 * @param offset the sum of the constants that its first horizon adds
 * @param zone the line that names the time zone, or empty
 */
public record SavedRule(ClosingRule.Kind kind, long offset, long amount, String zone) {
    /** The lines of a closing operator's format that say when groups close, and not which. */
    public static final List<String> LINES = List.of("closed by ", "in the zone ");

    private static final Pattern RULE =
            Pattern.compile(
                    "\\nclosed by (\\w+) \\[\\[.*?] \\[(.*?)].* within (-?\\d+)(?:\\n(in the zone"
                            + " .*))?\\z");
    private static final Pattern PLUS = Pattern.compile("PLUS (-?\\d+)");

    /** Reads the end of an operator's format. */
    public static SavedRule of(String format) {
        MatchResult rule = RULE.matcher(format).results().findFirst().orElseThrow();
        return new SavedRule(
                ClosingRule.Kind.valueOf(rule.group(1)),
                PLUS.matcher(rule.group(2))
                        .results()
                        .mapToLong(plus -> Long.parseLong(plus.group(1)))
                        .sum(),
                Long.parseLong(rule.group(3)),
                Objects.requireNonNullElse(rule.group(4), ""));
    }

    /** How far a deadline under this rule moves under another of its kind. */
    public long shiftTo(SavedRule other) {
        return kind == ClosingRule.Kind.CLUSTER ? other.amount - amount : other.offset - offset;
    }
}
