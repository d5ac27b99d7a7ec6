package dev.weir.cli.trial;

/**
 * Sums up a changelog.
 *
 * @param messages how many changes it has
 * @param rows how many rows they leave
 * @param checksum of those rows, in any order
 */
public record Tally(long messages, long rows, long checksum) {
    static final Tally NOTHING = new Tally(0, 0, 0);

    public boolean hasSameRowsAs(Tally other) {
        return rows == other.rows && checksum == other.checksum;
    }

    Tally plus(Tally other) {
        return new Tally(messages + other.messages, rows + other.rows, checksum + other.checksum);
    }
}
