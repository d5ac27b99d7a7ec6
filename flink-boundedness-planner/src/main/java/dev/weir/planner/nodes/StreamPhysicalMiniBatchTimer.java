package dev.weir.planner.nodes;

import java.time.Duration;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;

/** Passes rows on, and makes the mini-batches below it end by the wall clock too. */
public final class StreamPhysicalMiniBatchTimer extends PassThroughNode {
    private final Duration latency;

    public StreamPhysicalMiniBatchTimer(RelTraitSet traits, RelNode input, Duration latency) {
        super(traits, input);
        this.latency = latency;
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalMiniBatchTimer(traits, inputs.get(0), latency);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return super.explainTerms(writer).item("latency", latency.toMillis() + "ms");
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecMiniBatchTimer(latency, this);
    }
}
