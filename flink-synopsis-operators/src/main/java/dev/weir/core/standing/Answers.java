package dev.weir.core.standing;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Puts answers together from what the shards send, and gives them out in their places' order. */
public final class Answers {
    private static final int CACHED_PLANS = 20_000;

    private final Plan.Compiler compiler;
    private final Limits limits;
    private final Printer printer;
    private final Consumer<String> out;
    private final Map<Long, Unfinished> unfinished = new HashMap<>();

    /** The places of the answers that have all their parts. */
    private final Queue<Long> ready = new PriorityQueue<>();

    private final Map<Long, Tuple> finished = new HashMap<>();
    private final Map<String, Plan> plans = new LinkedHashMap<>(16, 0.75f, true);
    private long nextPlace;

    /** Turns answers into text. */
    public interface Printer {
        /** May throw a {@link Refusal}. */
        String rows(Order invocation, List<CellType> types, List<Tuple> rows);

        String error(Order.Label label, String reason);
    }

    private static final class Unfinished {
        private final List<Tuple> parts = new ArrayList<>();
        private @Nullable Order order;
        private long shards;
    }

    public Answers(Plan.Compiler compiler, Limits limits, Printer printer, Consumer<String> out) {
        this.compiler = compiler;
        this.limits = limits;
        this.printer = printer;
        this.out = out;
    }

    public void accept(Order order) {
        if (order.place() != Order.NO_PLACE) {
            add(Part.of(Part.ORDER, order.place(), order.toTuple()));
        }
    }

    public void add(Tuple part) {
        long place = Part.placeOf(part);
        if (Part.kindOf(part) == Part.LINE) {
            finished.put(place, part);
            return;
        }
        Unfinished answer = unfinished.computeIfAbsent(place, absent -> new Unfinished());
        answer.parts.add(part);
        if (Part.kindOf(part) == Part.ORDER) {
            answer.order = Order.from(part);
        } else if (Part.kindOf(part) == Part.END) {
            answer.shards += part.getLong(0);
        }
        if (answer.order != null
                && (answer.order.kind() != Order.Kind.INVOKE || answer.shards == Rows.SHARDS)) {
            ready.add(place);
        }
    }

    public List<Tuple> save() {
        List<Tuple> saved = new ArrayList<>(List.of(Tuple.of(nextPlace)));
        unfinished.values().forEach(answer -> saved.addAll(answer.parts));
        saved.addAll(finished.values());
        return saved;
    }

    public void restore(List<Tuple> saved) {
        if (!saved.isEmpty()) {
            nextPlace = saved.get(0).getLong(0);
            saved.subList(1, saved.size()).forEach(this::add);
        }
    }

    /** Gives out an answer, or finishes one. Returns false if it can do neither. */
    public boolean step() {
        Tuple next = finished.remove(nextPlace);
        if (next != null) {
            nextPlace++;
            if (!next.isNull(0)) {
                out.accept(next.get(0).text());
            }
            return true;
        }
        Long place = ready.poll();
        if (place == null) {
            return false;
        }
        // Also ahead of its turn, as the sides of a join can be far larger than its answer.
        add(Part.of(Part.LINE, place, lineOf(Objects.requireNonNull(unfinished.remove(place)))));
        return true;
    }

    private Value lineOf(Unfinished answer) {
        Order order = Objects.requireNonNull(answer.order);
        if (order.kind() != Order.Kind.INVOKE) {
            return order.kind() == Order.Kind.ERROR
                    ? Value.of(printer.error(order.label(), order.text()))
                    : Value.NULL;
        }
        try {
            Plan plan = planOf(order.text());
            Value line =
                    Value.of(
                            printer.rows(
                                    order, plan.result().types(), resultOf(plan, answer.parts)));
            if (line.bytes().length > limits.answerBytes()) {
                throw limits.tooManyBytes();
            }
            return line;
        } catch (Refusal e) {
            return Value.of(printer.error(order.label(), e.getMessage()));
        }
    }

    private Plan planOf(String sql) {
        Plan plan = plans.computeIfAbsent(sql, compiler::compile);
        if (plans.size() > CACHED_PLANS) {
            plans.remove(plans.keySet().iterator().next());
        }
        return plan;
    }

    private List<Tuple> resultOf(Plan plan, List<Tuple> parts) {
        Tally tally = new Tally(plan.result(), limits);
        List<List<Tuple>> sides = List.of(new ArrayList<>(), new ArrayList<>());
        for (Tuple part : parts) {
            switch (Part.kindOf(part)) {
                case Part.LEFT, Part.RIGHT -> sides.get(Part.kindOf(part)).add(part);
                case Part.RESULT -> tally.merge(part);
                case Part.REFUSAL -> throw new Refusal("%s", part.get(0).text());
                default -> {}
            }
        }
        if (plan.isJoin()) {
            new PairJoin(plan).run(sides, tally);
        }
        return tally.finish();
    }
}
