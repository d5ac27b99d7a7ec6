package dev.weir.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.examples.RecentRequestsJob.Request;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;

class RecentRequestsJobITCase {

    @Test
    void givesEachNewCountInOrder() throws Exception {
        List<Request> requests =
                LongStream.rangeClosed(1, 200).mapToObj(RecentRequestsJob::generate).toList();
        List<Long> expected = new ArrayList<>();
        for (long now : requests.stream().mapToLong(Request::time).sorted().toArray()) {
            long count = countAt(now, requests);
            if (expected.isEmpty() || expected.get(expected.size() - 1) != count) {
                expected.add(count);
            }
        }

        Configuration loopback = new Configuration();
        for (String key :
                List.of(
                        "jobmanager.bind-host",
                        "taskmanager.bind-host",
                        "taskmanager.host",
                        "rest.bind-address")) {
            loopback.setString(key, "127.0.0.1");
        }
        var env = StreamExecutionEnvironment.createLocalEnvironment(2, loopback);
        assertThat(
                        RecentRequestsJob.counts(env.fromData(requests), "example.org")
                                .executeAndCollect(1_000))
                .hasSizeGreaterThan(50)
                .isEqualTo(expected);
    }

    private static long countAt(long now, List<Request> requests) {
        return requests.stream()
                .filter(request -> request.time() <= now)
                .sorted(Comparator.comparingLong(Request::time).reversed())
                .collect(Collectors.groupingBy(Request::client))
                .values()
                .stream()
                .flatMap(ofClient -> ofClient.stream().limit(10))
                .filter(request -> request.domain().equals("example.org"))
                .count();
    }
}
