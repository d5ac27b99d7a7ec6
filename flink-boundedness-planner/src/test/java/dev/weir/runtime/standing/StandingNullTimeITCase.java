package dev.weir.runtime.standing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.StandingQueries;
import dev.weir.testing.Session;
import java.time.LocalDateTime;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** A source that makes its own watermarks lets a NULL event time through. */
class StandingNullTimeITCase {
    @Test
    void rowWithoutTimeDoesNotFailTheJob() throws Exception {
        Session session = new Session();
        DataStream<Row> rows =
                session.streams()
                        .fromData(
                                Types.ROW_NAMED(
                                        new String[] {"ts", "k"}, Types.LOCAL_DATE_TIME, Types.INT),
                                Row.of(LocalDateTime.of(2024, 1, 1, 0, 0, 1), 1),
                                Row.of(null, 2))
                        .setParallelism(1);
        Schema schema =
                Schema.newBuilder()
                        .column("ts", "TIMESTAMP(3)")
                        .column("k", "INT")
                        .watermark("ts", "SOURCE_WATERMARK()")
                        .build();
        session.environment().createTemporaryView("a", rows, schema);
        Workload commands =
                new Workload(0, 0)
                        .register(0, "q", "SELECT k FROM a", "\"last\": \"9 s\"")
                        .command(5, "invoke", "q");
        DataStream<String> answers =
                StandingQueries.in(session.environment())
                        .table("a")
                        .answer(session.streams().fromData(commands.commands).setParallelism(1));
        assertThat(answers.executeAndCollect(2))
                .singleElement()
                .asString()
                .endsWith("\"complete\": false, \"rows\": [[1]]}");
    }
}
