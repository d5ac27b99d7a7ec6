package dev.weir.examples;

import dev.weir.api.Relation;
import dev.weir.api.StreamWindow;
import java.time.Duration;
import java.util.SplittableRandom;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/**
 * Counts the requests from one domain among each client's last ten, and prints the count whenever
 * it changes. In CQL:
 *
 * <pre>
 * SELECT Istream(COUNT(*)) FROM Requests [PARTITION BY client ROWS 10] WHERE domain = 'example.org'
 * </pre>
 *
 * <p>It runs on generated requests. Its optional argument is the domain.
 */
public final class RecentRequestsJob {
    private static final String[] DOMAINS = {"example.org", "example.com", "example.net"};

    private RecentRequestsJob() {}

    /** A request to a web proxy. Its time is in milliseconds. */
    public record Request(long time, String client, String domain) {}

    public static void main(String[] args) throws Exception {
        if (args.length > 1) {
            throw new IllegalArgumentException("Give at most one argument: DOMAIN");
        }
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        DataStream<Request> requests =
                env.fromSequence(1, 200)
                        .setParallelism(1)
                        .map(RecentRequestsJob::generate)
                        .setParallelism(1);
        counts(requests, args.length == 0 ? DOMAINS[0] : args[0]).print().setParallelism(1);
        env.execute("recent requests");
    }

    /** Each new count, with the instant from which it holds as its timestamp. */
    static DataStream<Long> counts(DataStream<Request> requests, String domain) {
        DataStream<Request> timed =
                requests.assignTimestampsAndWatermarks(
                        WatermarkStrategy.<Request>forBoundedOutOfOrderness(Duration.ofSeconds(5))
                                .withTimestampAssigner((request, none) -> request.time()));
        Relation<Request> recent =
                StreamWindow.of("recent", timed).lastRowsPerKey(Request::client, Types.STRING, 10);

        StreamTableEnvironment tables =
                StreamTableEnvironment.create(requests.getExecutionEnvironment());
        tables.createTemporaryView("recent", recent.toTable(tables));
        Table count =
                tables.sqlQuery(
                        "SELECT COUNT(*) FROM recent WHERE domain = '%s'"
                                .formatted(domain.replace("'", "''")));
        return Relation.query("count", tables, count)
                .istream()
                .map((Row row) -> row.<Long>getFieldAs(0), Types.LONG)
                .setParallelism(1);
    }

    static Request generate(long number) {
        SplittableRandom random = new SplittableRandom(number);
        return new Request(
                1_000 * number + random.nextInt(3_000),
                "client " + random.nextInt(5),
                DOMAINS[random.nextInt(DOMAINS.length)]);
    }
}
