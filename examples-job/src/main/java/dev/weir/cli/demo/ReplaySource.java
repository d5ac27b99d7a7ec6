package dev.weir.cli.demo;

import java.util.UUID;
import java.util.concurrent.ExecutionException;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.table.data.RowData;

/** Sends one feed of a {@link Replay}. It keeps no state, so checkpoints hold only the query's. */
final class ReplaySource implements SourceFunction<RowData> {

    private static final long serialVersionUID = 1L;

    private final UUID replayId;
    private final String feed;
    private volatile boolean cancelled;

    ReplaySource(UUID replayId, String feed) {
        this.replayId = replayId;
        this.feed = feed;
    }

    @Override
    public void run(SourceContext<RowData> context)
            throws InterruptedException, ExecutionException {
        Replay replay = Replay.find(replayId);
        for (Replay.Part part : replay.feed(feed)) {
            part.released().get();
            for (RowData row : part.rows()) {
                if (cancelled) {
                    return;
                }
                synchronized (context.getCheckpointLock()) {
                    context.collect(row);
                }
            }
            part.sent().complete(null);
        }
        replay.ended().get();
    }

    @Override
    public void cancel() {
        cancelled = true;
    }
}
