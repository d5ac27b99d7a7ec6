package dev.weir.durability;

import dev.weir.testing.Answer;
import java.util.List;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.sink.legacy.SinkFunction;
import org.apache.flink.table.connector.sink.DynamicTableSink.DataStructureConverter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;

/** Keeps the answer in its own state, which makes it exactly-once, and publishes it at the end. */
final class FeedSink implements SinkFunction<RowData>, CheckpointedFunction, CheckpointListener {
    private final DataStructureConverter converter;
    private transient Answer answer;
    private transient ListState<String> saved;
    private transient Feed feed;

    FeedSink(DataStructureConverter converter) {
        this.converter = converter;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        feed = Feed.current();
        feed.faults().noteStart();
        answer = new Answer();
        saved =
                context.getOperatorStateStore()
                        .getListState(new ListStateDescriptor<>("answer", Types.STRING));
        for (String line : saved.get()) {
            String[] timesAndRow = line.split(" ", 2);
            answer.rows().put(timesAndRow[1], Integer.valueOf(timesAndRow[0]));
        }
    }

    @Override
    public void invoke(RowData change, Context context) {
        feed.reach(Faults.Point.SINK_ROW);
        answer.apply((Row) converter.toExternal(change));
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        feed.reach(Faults.Point.SINK_BARRIER);
        List<String> lines =
                answer.rows().entrySet().stream()
                        .map(row -> row.getValue() + " " + row.getKey())
                        .toList();
        saved.update(lines);
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) {
        feed.reach(Faults.Point.CHECKPOINT_COMPLETE);
    }

    @Override
    public void finish() {
        feed.publish(answer.rows());
    }
}
