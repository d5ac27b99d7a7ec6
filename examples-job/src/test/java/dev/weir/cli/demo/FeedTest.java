package dev.weir.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.junit.jupiter.api.Test;

class FeedTest {

    private final List<Feed> feeds =
            List.of(feed(0, 1, 2, 3, 4, 9), feed(0, 5, 6), feed(-1, 7, 8), feed(0));

    @Test
    void stepsFollowEventTimeAcrossFeeds() {
        assertThat(Feed.inSteps(feeds, 3))
                .containsExactly(
                        List.of(3, 4, 5), List.of(0, 2, 2), List.of(2, 2, 2), List.of(0, 0, 0));
    }

    @Test
    void referenceDataIsAllInTheFirstHalf() {
        assertThat(Feed.inHalves(feeds))
                .containsExactly(List.of(2, 5), List.of(1, 2), List.of(2, 2), List.of(0, 0));
    }

    private static Feed feed(int timeField, long... times) {
        List<RowData> rows =
                LongStream.of(times)
                        .<RowData>mapToObj(t -> GenericRowData.of(TimestampData.fromEpochMillis(t)))
                        .toList();
        return new Feed("feed", rows, timeField);
    }
}
