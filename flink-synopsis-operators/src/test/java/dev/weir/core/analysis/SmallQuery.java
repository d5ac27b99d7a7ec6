package dev.weir.core.analysis;

import dev.weir.core.query.Column;
import dev.weir.core.query.Domain;
import dev.weir.core.query.NormalForm;
import dev.weir.core.query.Predicate;
import dev.weir.core.query.Query;
import dev.weir.core.query.Selection;
import dev.weir.core.query.Source;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * A conjunctive query of the kind that the theorems cover.
 *
 * @param streamOf the stream of each attribute
 */
public record SmallQuery(
        List<Integer> streamOf, List<Atom> atoms, List<Integer> selected, boolean distinct) {

    /** An attribute, or else a constant. */
    public record Element(boolean isAttribute, int value) {}

    /** {@code left < right} if strict, else {@code left <= right}. */
    public record Atom(Element left, boolean strict, Element right) {}

    /** Leans towards bounded keys and several inequalities, where the verdict is hardest. */
    public static SmallQuery random(Random random, int maxStreams, int maxAttributes) {
        int streams = Math.max(1 + random.nextInt(maxStreams), random.nextInt(3));
        int attributes = streams + random.nextInt(maxAttributes - streams + 1);
        List<Integer> streamOf = IntStream.range(0, attributes).mapToObj(a -> a % streams).toList();
        int[] constants = {10, 11 + random.nextInt(6)};
        List<Atom> atoms = new ArrayList<>();
        int selected = random.nextInt(attributes);
        if (random.nextInt(8) > 0) {
            Element key = new Element(true, selected);
            atoms.add(new Atom(new Element(false, constants[0]), false, key));
            atoms.add(new Atom(key, false, new Element(false, constants[random.nextInt(2)])));
        }
        for (int i = random.nextInt(8); i >= 0; i--) {
            Element left = new Element(true, random.nextInt(attributes));
            Element right =
                    random.nextInt(4) == 0
                            ? new Element(false, constants[random.nextInt(2)])
                            : new Element(true, random.nextInt(attributes));
            if (left.equals(right)) {
                continue;
            }
            if (random.nextInt(8) == 0) {
                atoms.add(new Atom(left, false, right));
                atoms.add(new Atom(right, false, left));
            } else if (right.isAttribute() ? left.value() < right.value() : random.nextBoolean()) {
                atoms.add(new Atom(left, random.nextBoolean(), right));
            } else if (random.nextInt(3) > 0) {
                atoms.add(new Atom(right, random.nextBoolean(), left));
            } else {
                atoms.add(new Atom(left, random.nextBoolean(), right));
            }
        }
        return new SmallQuery(streamOf, atoms, List.of(selected), random.nextInt(3) > 0);
    }

    public int streams() {
        return (int) streamOf.stream().distinct().count();
    }

    public Predicate predicate() {
        return new Predicate.And(atoms.stream().map(SmallQuery::predicateOf).toList());
    }

    public Query toQuery() {
        return new Query(
                IntStream.range(0, streams()).mapToObj(s -> new Source("s" + s, false)).toList(),
                IntStream.range(0, streamOf.size())
                        .mapToObj(a -> Column.whole("a" + a, streamOf.get(a)))
                        .toList(),
                NormalForm.alternatives(predicate()).orElseThrow(),
                distinct ? Selection.distinct(selected) : Selection.bag(selected),
                List.of());
    }

    private static Predicate predicateOf(Atom atom) {
        int gap = atom.strict() ? 1 : 0;
        int left = atom.left().value();
        int right = atom.right().value();
        if (!atom.left().isAttribute()) {
            return new Predicate.In(right, Domain.between(BigInteger.valueOf(left + gap), null));
        }
        if (!atom.right().isAttribute()) {
            return new Predicate.In(left, Domain.between(null, BigInteger.valueOf(right - gap)));
        }
        return new Predicate.Edge(left, BigInteger.valueOf(gap), right);
    }
}
