package dev.weir.planner.repair;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkStreamProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Flink's phases up to {@code physical}, with the steps that repairs have put in. A run keeps the
 * input of each phase, so that a repair repeats only the phases that it changes.
 */
public final class Phases {
    private static final Logger LOG = LoggerFactory.getLogger(Phases.class);

    private final List<String> names;
    private final Map<String, UnaryOperator<RelNode>> steps;

    /** One run, with the plan that each phase was given. */
    public record Attempt(Phases phases, Map<String, RelNode> inputs, RelNode physical) {

        /** The statement itself if a user's program has no such phase. */
        RelNode before(String phase) {
            return Objects.requireNonNull(inputs.get(phases.orFirst(phase)));
        }

        /** Empty if Flink has no plan under the other phases. */
        public Optional<Attempt> again(String from, Phases other) {
            try {
                return Optional.of(other.run(other.orFirst(from), before(from), inputs));
            } catch (RuntimeException | AssertionError e) {
                LOG.debug("Flink has no other plan for this statement.", e);
                return Optional.empty();
            }
        }
    }

    private Phases(List<String> names, Map<String, UnaryOperator<RelNode>> steps) {
        this.names = names;
        this.steps = steps;
    }

    public static Phases of(
            FlinkChainedProgram<StreamOptimizeContext> program, StreamOptimizeContext context) {
        List<String> all = program.getProgramNames();
        Map<String, UnaryOperator<RelNode>> steps = new HashMap<>();
        all.forEach(
                name -> steps.put(name, plan -> program.get(name).get().optimize(plan, context)));
        return new Phases(all.subList(0, all.indexOf(FlinkStreamProgram.PHYSICAL()) + 1), steps);
    }

    public Phases before(String phase, UnaryOperator<RelNode> step) {
        return replacing(phase, plan -> runOnly(phase, step.apply(plan)));
    }

    Phases after(String phase, UnaryOperator<RelNode> step) {
        return replacing(phase, plan -> step.apply(runOnly(phase, plan)));
    }

    Phases replacing(String phase, UnaryOperator<RelNode> step) {
        Map<String, UnaryOperator<RelNode>> changed = new HashMap<>(steps);
        changed.put(phase, step);
        return new Phases(names, changed);
    }

    RelNode runOnly(String phase, RelNode plan) {
        return steps.getOrDefault(phase, UnaryOperator.identity()).apply(plan);
    }

    public Attempt run(RelNode statement) {
        return run(names.get(0), statement, Map.of());
    }

    private Attempt run(String from, RelNode input, Map<String, RelNode> earlierInputs) {
        Map<String, RelNode> inputs = new HashMap<>(earlierInputs);
        RelNode plan = input;
        for (String phase : names.subList(names.indexOf(from), names.size())) {
            inputs.put(phase, plan);
            plan = runOnly(phase, plan);
        }
        return new Attempt(this, inputs, plan);
    }

    private String orFirst(String phase) {
        return names.contains(phase) ? phase : names.get(0);
    }
}
