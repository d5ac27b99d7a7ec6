package dev.weir.durability;

import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.table.connector.source.DynamicTableSource.DataStructureConverter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;

/** Sends a table's rows in order, as far as the {@link Feed} has released them. */
final class FeedSource extends RichParallelSourceFunction<RowData> implements CheckpointedFunction {
    private final String table;
    private final DataStructureConverter converter;

    /** The next row of each partition that this subtask reads. */
    private int[] nextRows;

    private transient ListState<Integer> saved;
    private transient Feed feed;
    private volatile boolean isCancelled;

    FeedSource(String table, DataStructureConverter converter) {
        this.table = table;
        this.converter = converter;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        feed = Feed.current();
        saved =
                context.getOperatorStateStore()
                        .getUnionListState(new ListStateDescriptor<>("next-rows", Types.INT));
        int[] all = new int[Feed.PARTITIONS];
        Arrays.setAll(all, partition -> partition);
        saved.get().forEach(row -> all[row % Feed.PARTITIONS] = row);
        TaskInfo task = getRuntimeContext().getTaskInfo();
        nextRows =
                Arrays.stream(all)
                        .filter(
                                row ->
                                        row % Feed.PARTITIONS % task.getNumberOfParallelSubtasks()
                                                == task.getIndexOfThisSubtask())
                        .toArray();
    }

    @Override
    public void run(SourceContext<RowData> output) throws InterruptedException {
        List<Row> rows =
                Scenario.ALL_TABLES.stream()
                        .filter(t -> t.name().equals(table))
                        .findFirst()
                        .orElseThrow()
                        .rows();
        while (!isCancelled) {
            synchronized (output.getCheckpointLock()) {
                Arrays.sort(nextRows);
                if (nextRows[0] < feed.released()) {
                    feed.reach(Faults.Point.SOURCE_ROW);
                    output.collect((RowData) converter.toInternal(rows.get(nextRows[0])));
                    nextRows[0] += Feed.PARTITIONS;
                } else if (nextRows[0] >= rows.size() && !feed.faults().areLeft()) {
                    return;
                }
                Arrays.stream(nextRows)
                        .forEach(row -> feed.noteNextRow(table, row % Feed.PARTITIONS, row));
            }
            // Lets checkpoints fall in mid-stream.
            Thread.sleep(feed.faults().areLeft() ? 5 : 1);
        }
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        feed.reach(Faults.Point.SOURCE_BARRIER);
        saved.update(Arrays.stream(nextRows).boxed().toList());
    }

    @Override
    public void cancel() {
        isCancelled = true;
    }
}
