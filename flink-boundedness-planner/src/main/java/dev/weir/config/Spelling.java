package dev.weir.config;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;

/** Suggests what a misspelt name was meant to be. */
public final class Spelling {
    private Spelling() {}

    /** A sentence with a leading space, or nothing if there are no candidates. */
    public static String suggest(String written, Collection<String> candidates) {
        return candidates.stream()
                .sorted()
                .min(Comparator.comparingInt(candidate -> distance(written, candidate)))
                .map(nearest -> " Did you mean '" + nearest + "'?")
                .orElse("");
    }

    private static int distance(String first, String second) {
        String a = first.toLowerCase(Locale.ROOT);
        String b = second.toLowerCase(Locale.ROOT);
        int[] edits = new int[b.length() + 1];
        Arrays.setAll(edits, j -> j);
        for (int i = 1; i <= a.length(); i++) {
            int diagonal = edits[0]++;
            for (int j = 1; j <= b.length(); j++) {
                int replaced = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                diagonal = edits[j];
                edits[j] = Math.min(replaced, Math.min(edits[j], edits[j - 1]) + 1);
            }
        }
        return edits[b.length()];
    }
}
