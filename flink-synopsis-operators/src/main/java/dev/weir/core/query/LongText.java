package dev.weir.core.query;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps the names of computed columns short. A name spells out the names that it reads, so along a
 * chain of views it would grow exponentially.
 *
 * <p>The tail of a long text gives way to its length and hash. Both compose, so a text that holds
 * shortened ones can still be compared with its full spelling, which is what savepoints may hold.
 */
public final class LongText {
    private static final int MAX_LENGTH = 1_000;
    private static final int HEAD = 200;
    private static final int RADIX = 16;
    private static final Pattern TAIL =
            Pattern.compile("\\.\\.\\.\\{([0-9a-f]{1,16}):([0-9a-f]{1,16})}");

    private LongText() {}

    /** The text itself, unless it is long. */
    public static String shorten(String text) {
        if (text.length() <= MAX_LENGTH) {
            return text;
        }
        int cut = Character.isHighSurrogate(text.charAt(HEAD - 1)) ? HEAD + 1 : HEAD;
        Digest tail = Digest.of(text.substring(cut));
        return "%s...{%x:%x}".formatted(text.substring(0, cut), tail.length, tail.hash);
    }

    /** Whether two texts are equal once all that was shortened in them is spelt out. */
    public static boolean areSame(String first, String second) {
        return Digest.of(first).equals(Digest.of(second));
    }

    /** A polynomial hash. Both numbers wrap around. */
    private record Digest(long length, long hash) {
        private static final long BASE = 0x9E3779B97F4A7C15L;

        static Digest of(String text) {
            Digest digest = new Digest(0, 0);
            int start = 0;
            for (Matcher tail = TAIL.matcher(text); tail.find(); start = tail.end()) {
                digest =
                        digest.then(text, start, tail.start())
                                .then(
                                        Long.parseUnsignedLong(tail.group(1), RADIX),
                                        Long.parseUnsignedLong(tail.group(2), RADIX));
            }
            return digest.then(text, start, text.length());
        }

        private Digest then(String text, int from, int to) {
            long extended = hash;
            for (int i = from; i < to; i++) {
                extended = extended * BASE + text.charAt(i);
            }
            return new Digest(length + to - from, extended);
        }

        private Digest then(long moreLength, long moreHash) {
            long shifted = hash;
            long power = BASE;
            for (long bits = moreLength; bits != 0; bits >>>= 1) {
                shifted *= (bits & 1) == 0 ? 1 : power;
                power *= power;
            }
            return new Digest(length + moreLength, shifted + moreHash);
        }
    }
}
