package dev.weir;

import dev.weir.testing.Readings;
import dev.weir.testing.TestTable;
import java.time.Duration;
import java.util.List;

class SlidingAggregateITCase extends OperatorContract {
    @Override
    String operator() {
        return "SlidingAggregate";
    }

    @Override
    Duration watermarkDelay() {
        return Readings.WATERMARK_DELAY;
    }

    @Override
    List<TestTable> tables(int size) {
        return List.of(Readings.table(3, size, true));
    }

    @Override
    List<Case> cases() {
        return List.of(
                new Case(
                        "a centred range beside one behind the row",
                        "",
                        "SELECT id, AVG(x) OVER w, MIN(s) OVER w, SUM(v) OVER u, COUNT(*) OVER u"
                            + " FROM r WINDOW w AS (PARTITION BY k ORDER BY ts RANGE BETWEEN"
                            + " INTERVAL '2' DAY PRECEDING AND INTERVAL '2' DAY FOLLOWING), u AS"
                            + " (ORDER BY ts RANGE BETWEEN INTERVAL '30' HOUR PRECEDING AND"
                            + " INTERVAL '6' HOUR PRECEDING)"),
                new Case(
                        "rows in processing time",
                        "",
                        "SELECT b, COUNT(*) OVER (PARTITION BY b ORDER BY pt ROWS BETWEEN 7"
                                + " PRECEDING AND 2 FOLLOWING) FROM r",
                        "SELECT b, COUNT(*) OVER (PARTITION BY b ORDER BY id ROWS BETWEEN 7"
                                + " PRECEDING AND 2 FOLLOWING) FROM r"));
    }
}
