package dev.weir.runtime.check;

import java.util.List;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.operators.YieldingOperator;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeServiceAware;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Creates an operator with checks in front of it. The two are one node of the job graph, as a node
 * more would change the ids that Flink generates, by which a savepoint finds its operators.
 */
public final class CheckedOperatorFactory extends AbstractStreamOperatorFactory<RowData> {
    private static final long serialVersionUID = 1L;

    private final StreamOperatorFactory<RowData> unchecked;
    private final List<ColumnCheck> checks;
    private final List<RowType> inputs;
    private final boolean dropsViolations;

    public CheckedOperatorFactory(
            StreamOperatorFactory<RowData> unchecked,
            List<ColumnCheck> checks,
            List<RowType> inputs,
            boolean dropsViolations) {
        this.unchecked = unchecked;
        this.checks = List.copyOf(checks);
        this.inputs = List.copyOf(inputs);
        this.dropsViolations = dropsViolations;
    }

    public StreamOperatorFactory<RowData> unchecked() {
        return unchecked;
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
    public <T extends StreamOperator<RowData>> T createStreamOperator(
            StreamOperatorParameters<RowData> parameters) {
        if (unchecked instanceof ProcessingTimeServiceAware timed) {
            timed.setProcessingTimeService(processingTimeService);
        }
        StreamOperator<RowData> operator = unchecked.createStreamOperator(parameters);
        if (operator instanceof YieldingOperator<?> yielding) {
            yielding.setMailboxExecutor(parameters.getMailboxExecutor());
        }
        InputChecks own = new InputChecks(checks, inputs, dropsViolations);
        return (T)
                (inputs.size() == 1
                        ? new CheckedOneInputOperator(
                                (OneInputStreamOperator<RowData, RowData>) operator, own)
                        : new CheckedTwoInputOperator(
                                (TwoInputStreamOperator<RowData, RowData, RowData>) operator, own));
    }

    @Override
    public void setChainingStrategy(ChainingStrategy strategy) {
        unchecked.setChainingStrategy(strategy);
    }

    @Override
    public ChainingStrategy getChainingStrategy() {
        return unchecked.getChainingStrategy();
    }

    @Override
    @SuppressWarnings("rawtypes") // Flink's signature.
    public Class<? extends StreamOperator> getStreamOperatorClass(ClassLoader loader) {
        return inputs.size() == 1 ? CheckedOneInputOperator.class : CheckedTwoInputOperator.class;
    }
}
