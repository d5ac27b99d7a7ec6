package dev.weir.api;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;

/** Seeded inputs, and what joins of them return. Each result is a label and its timestamp. */
public final class NestedLoops {
    /** The most by which an event is behind an earlier one. */
    static final int DISORDER = 30;

    private NestedLoops() {}

    /** A record of any input. Its key and value can be null. */
    public record Event(String id, long time, String key, Long value) {}

    enum Kind {
        INNER,
        LEFT,
        RIGHT,
        FULL,
        SEMI,
        ANTI
    }

    static String label(Event left, Event right) {
        return (left == null ? "-" : left.id()) + " " + (right == null ? "-" : right.id());
    }

    static List<String> loops(
            Kind kind, List<Event> left, List<Event> right, BiPredicate<Event, Event> on) {
        List<String> results = new ArrayList<>();
        for (Event l : left) {
            List<Event> partners = right.stream().filter(r -> on.test(l, r)).toList();
            if (kind == Kind.SEMI || kind == Kind.ANTI) {
                if (partners.isEmpty() == (kind == Kind.ANTI)) {
                    results.add(l.id() + "@" + l.time());
                }
                continue;
            }
            partners.forEach(r -> results.add(label(l, r) + "@" + Math.max(l.time(), r.time())));
            if (partners.isEmpty() && (kind == Kind.LEFT || kind == Kind.FULL)) {
                results.add(label(l, null) + "@" + l.time());
            }
        }
        if (kind == Kind.RIGHT || kind == Kind.FULL) {
            right.stream()
                    .filter(r -> left.stream().noneMatch(l -> on.test(l, r)))
                    .forEach(r -> results.add(label(null, r) + "@" + r.time()));
        }
        return sorted(results);
    }

    static <T> List<String> pairs(List<T> values, BiPredicate<T, T> on) {
        return values.stream()
                .flatMap(l -> values.stream().filter(r -> on.test(l, r)).map(r -> l + " " + r))
                .toList();
    }

    static boolean sameKey(Event l, Event r) {
        return l.key() != null && l.key().equals(r.key());
    }

    static boolean apart(Event l, Event r, long lower, long upper) {
        return r.time() - l.time() >= lower && r.time() - l.time() <= upper;
    }

    static boolean differ(Event l, Event r, long lower, long upper) {
        return l.value() != null
                && r.value() != null
                && r.value() - l.value() >= lower
                && r.value() - l.value() <= upper;
    }

    static List<Event> events(String prefix, int seed) {
        Random random = new Random(seed);
        return IntStream.range(0, 300)
                .mapToObj(
                        i ->
                                new Event(
                                        prefix + i,
                                        5L * i + random.nextInt(DISORDER + 6),
                                        random.nextInt(9) == 0 ? null : "k" + random.nextInt(8),
                                        random.nextInt(9) == 0
                                                ? null
                                                : Long.valueOf(random.nextInt(50))))
                .toList();
    }

    static List<String> sorted(List<String> results) {
        return results.stream().sorted().toList();
    }
}
