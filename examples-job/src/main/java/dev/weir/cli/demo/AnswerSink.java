package dev.weir.cli.demo;

import java.util.UUID;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.types.Row;

/** Hands each change to a {@link Replay}. Flink's collecting sink would add to the checkpoints. */
record AnswerSink(UUID replayId) implements Sink<Row> {

    @Override
    public SinkWriter<Row> createWriter(WriterInitContext context) {
        Replay replay = Replay.find(replayId);
        return new SinkWriter<>() {
            @Override
            public void write(Row change, Context rowContext) {
                replay.addChange(change);
            }

            @Override
            public void flush(boolean endOfInput) {}

            @Override
            public void close() {}
        };
    }
}
