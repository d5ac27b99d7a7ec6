package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.report.StateGrade;
import dev.weir.testing.Session;
import dev.weir.testing.SteppedJob;
import dev.weir.testing.TestTable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

/** State that is graded by the live rows of its input does not grow with their updates. */
class LiveRowsITCase {
    private static final int KEYS = 10;

    @Test
    void bytesStayFlatOverTenTimesTheUpdates() throws Exception {
        Session session = new Session();
        try (SteppedJob job = new SteppedJob(session)) {
            job.create(
                    TestTable.of("loans", "id INT, book INT, reader INT")
                            .with("PRIMARY KEY (id) NOT ENFORCED"),
                    "upsert");
            for (String query :
                    List.of(
                            "SELECT a.reader, b.reader FROM loans a JOIN loans b ON a.book ="
                                    + " b.book",
                            "SELECT book, MAX(reader), COUNT(DISTINCT reader) FROM loans GROUP BY"
                                    + " book",
                            "SELECT LAST_VALUE(reader), ARRAY_AGG(reader) FROM loans")) {
                assertThat(session.check(query).state()).as(query).isEqualTo(StateGrade.PER_KEY);
                job.add(query);
            }
            long bytes = job.start().send("loans", updates(0, 50)).stateBytes();
            assertThat(job.send("loans", updates(50, 500)).stateBytes()).isLessThan(bytes + 100);
        }
    }

    private static Row[] updates(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(i -> Row.ofKind(RowKind.UPDATE_AFTER, i % KEYS, i, i))
                .toArray(Row[]::new);
    }
}
