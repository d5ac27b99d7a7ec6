package dev.weir.core.analysis;

import dev.weir.core.analysis.SmallQuery.Atom;
import dev.weir.core.analysis.SmallQuery.Element;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The theorems as they are stated, in exponential time and sharing no code with the analysis. It
 * splits a query into locally totally ordered ones (Theorem 4.1), and tests conditions C1 to C3 on
 * each with MaxRef and MinRef (Theorems 4.2 and 5.2).
 */
final class LiteralTheorems {
    private static final int UNRELATED = -1_000_000;

    private final SmallQuery query;
    private final int attributes;

    /** The attributes, then the constants. */
    private final List<Element> elements = new ArrayList<>();

    private final List<int[]> localPairs = new ArrayList<>();

    private LiteralTheorems(SmallQuery query) {
        this.query = query;
        attributes = query.streamOf().size();
        IntStream.range(0, attributes).forEach(a -> elements.add(new Element(true, a)));
        query.atoms().stream()
                .flatMap(atom -> Stream.of(atom.left(), atom.right()))
                .filter(element -> !element.isAttribute())
                .distinct()
                .forEach(elements::add);
        for (int a = 0; a < attributes; a++) {
            for (int b = a + 1; b < elements.size(); b++) {
                if (b >= attributes || !crosses(a, b)) {
                    localPairs.add(new int[] {a, b});
                }
            }
        }
    }

    static boolean isBounded(SmallQuery query) {
        if (query.streams() == 1 && !query.distinct()) {
            return true;
        }
        LiteralTheorems theorems = new LiteralTheorems(query);
        return theorems.allOrdersBounded(theorems.written(), 0);
    }

    /** A matrix of the least value of {@code column - row}. */
    private int[][] written() {
        int n = elements.size();
        int[][] least = new int[n][n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                boolean constants = i >= attributes && j >= attributes;
                least[i][j] =
                        constants
                                ? elements.get(j).value() - elements.get(i).value()
                                : i == j ? 0 : UNRELATED;
            }
        }
        for (Atom atom : query.atoms()) {
            int left = elements.indexOf(atom.left());
            least = with(least, left, atom.strict() ? 1 : 0, elements.indexOf(atom.right()));
        }
        return least;
    }

    private static int[][] with(int[][] least, int from, int gap, int to) {
        int[][] next = Arrays.stream(least).map(int[]::clone).toArray(int[][]::new);
        for (int i = 0; i < next.length; i++) {
            for (int j = 0; j < next.length; j++) {
                if (least[i][from] != UNRELATED && least[to][j] != UNRELATED) {
                    next[i][j] = Math.max(next[i][j], least[i][from] + gap + least[to][j]);
                }
            }
        }
        return next;
    }

    private boolean allOrdersBounded(int[][] least, int pair) {
        if (IntStream.range(0, least.length).anyMatch(i -> least[i][i] > 0)) {
            return true;
        }
        if (pair == localPairs.size()) {
            return meetsConditions(least);
        }
        int a = localPairs.get(pair)[0];
        int b = localPairs.get(pair)[1];
        return allOrdersBounded(with(least, a, 1, b), pair + 1)
                && allOrdersBounded(with(least, b, 1, a), pair + 1)
                && allOrdersBounded(with(with(least, a, 0, b), b, 0, a), pair + 1);
    }

    private boolean meetsConditions(int[][] least) {
        if (query.selected().stream().anyMatch(a -> !isBounded(least, a))) {
            return false;
        }
        List<Set<String>> references = new ArrayList<>();
        IntStream.range(0, query.streams()).forEach(s -> references.add(new HashSet<>()));
        for (int small = 0; small < attributes; small++) {
            for (int large = 0; large < attributes; large++) {
                if (!crosses(small, large) || least[small][large] < 0) {
                    continue;
                }
                if (areEqual(least, small, large)) {
                    if (!isBounded(least, small)) {
                        return false;
                    }
                } else if (!isRedundant(least, small, large)) {
                    refer(least, references, "MinRef", small);
                    refer(least, references, "MaxRef", large);
                }
            }
        }
        return references.stream().allMatch(set -> set.size() <= (query.distinct() ? 1 : 0));
    }

    private void refer(int[][] least, List<Set<String>> references, String set, int attribute) {
        if (!isBounded(least, attribute)) {
            int firstOfClass =
                    IntStream.range(0, attributes)
                            .filter(a -> areEqual(least, a, attribute))
                            .findFirst()
                            .orElseThrow();
            references.get(query.streamOf().get(attribute)).add(set + firstOfClass);
        }
    }

    private boolean isRedundant(int[][] least, int small, int large) {
        for (int e = 0; e < elements.size(); e++) {
            boolean isAnEnd = areEqual(least, e, small) || areEqual(least, e, large);
            if (least[small][e] >= 0 && least[e][large] >= 0 && (e >= attributes || !isAnEnd)) {
                return true;
            }
        }
        return false;
    }

    private boolean isBounded(int[][] least, int attribute) {
        return elements.size() > attributes
                && least[attributes][attribute] != UNRELATED
                && least[attribute][attributes] != UNRELATED;
    }

    private static boolean areEqual(int[][] least, int a, int b) {
        return least[a][b] == 0 && least[b][a] == 0;
    }

    private boolean crosses(int a, int b) {
        return !query.streamOf().get(a).equals(query.streamOf().get(b));
    }
}
