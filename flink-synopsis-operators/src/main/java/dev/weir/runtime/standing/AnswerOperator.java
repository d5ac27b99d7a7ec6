package dev.weir.runtime.standing;

import dev.weir.core.standing.Answers;
import dev.weir.core.standing.Order;
import dev.weir.core.value.Tuple;
import dev.weir.runtime.state.StoredTuples;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** The one subtask that runs {@link Answers}. Its inputs are the shards' parts, and the orders. */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState and open first.
final class AnswerOperator extends AbstractStreamOperator<String>
        implements TwoInputStreamOperator<Tuple, Tuple, String> {
    private static final long serialVersionUID = 1L;

    private final StandingSpec spec;

    private transient StoredTuples saved;
    private transient Answers answers;
    private transient Slices slices;
    private transient boolean isStopping;

    AnswerOperator(StandingSpec spec) {
        this.spec = spec;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        saved = StoredTuples.ofEach(context.getOperatorStateStore(), "answers");
        answers =
                new Answers(
                        spec.compiler(),
                        spec.limits(),
                        new AnswerJson(spec.limits(), spec.tables().zone()),
                        line -> output.collect(new StreamRecord<>(line)));
        answers.restore(saved.restored());
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long id, long time, CheckpointOptions options, CheckpointStreamFactory streams)
            throws Exception {
        // Timers still fire after the savepoint that stops a job, and would give answers twice.
        isStopping =
                options.getCheckpointType() instanceof SavepointType type && type.isSynchronous();
        return super.snapshotState(id, time, options, streams);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        saved.save(answers.save());
    }

    @Override
    public void open() {
        slices = new Slices(getProcessingTimeService(), () -> !isStopping && answers.step());
        slices.schedule();
    }

    @Override
    public void processElement1(StreamRecord<Tuple> part) {
        answers.add(part.getValue());
        slices.poke();
    }

    @Override
    public void processElement2(StreamRecord<Tuple> order) {
        answers.accept(Order.from(order.getValue()));
        slices.poke();
    }

    @Override
    public void finish() {
        slices.drain();
    }
}
