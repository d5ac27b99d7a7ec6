package dev.weir.cli.demo;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;

/**
 * The rows of one table.
 *
 * @param timeField the field that they are sorted by. It is negative for reference data, which has
 *     no event time and is all there from the start.
 */
record Feed(String name, List<RowData> rows, int timeField) {

    /** For each feed, where its first half ends and where its second does. */
    static List<List<Integer>> inHalves(List<Feed> feeds) {
        return feeds.stream()
                .map(f -> List.of(f.rows.size() / (f.timeField < 0 ? 1 : 2), f.rows.size()))
                .toList();
    }

    /** For each feed, where each step ends. A step is the next rows in event time, of any feed. */
    static List<List<Integer>> inSteps(List<Feed> feeds, int stepRows) {
        List<List<Integer>> ends = new ArrayList<>();
        feeds.forEach(feed -> ends.add(new ArrayList<>()));
        int[] sent = feeds.stream().mapToInt(f -> f.timeField < 0 ? f.rows.size() : 0).toArray();
        int next = earliest(feeds, sent);
        do {
            for (int row = 0; row < stepRows && next >= 0; row++) {
                sent[next]++;
                next = earliest(feeds, sent);
            }
            for (int feed = 0; feed < sent.length; feed++) {
                ends.get(feed).add(sent[feed]);
            }
        } while (next >= 0);
        return ends;
    }

    /** The feed whose next row comes first, or -1 if no row is left. */
    private static int earliest(List<Feed> feeds, int[] sent) {
        int earliest = -1;
        long least = Long.MAX_VALUE;
        for (int i = 0; i < sent.length; i++) {
            Feed feed = feeds.get(i);
            if (sent[i] < feed.rows.size()) {
                long time = feed.rows.get(sent[i]).getTimestamp(feed.timeField, 3).getMillisecond();
                if (time < least) {
                    least = time;
                    earliest = i;
                }
            }
        }
        return earliest;
    }
}
