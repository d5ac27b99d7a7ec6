package dev.weir;

import dev.weir.testing.Readings;
import dev.weir.testing.TestTable;
import java.time.Duration;
import java.util.List;

class ClosingAggregateITCase extends OperatorContract {
    private static final String EXACT = "SET 'weir.late-rows' = 'fail';";

    @Override
    String operator() {
        return "ClosingAggregate";
    }

    @Override
    boolean returnsOnlyInserts() {
        return false;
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
        String query =
                "SELECT k, CAST(ts AS DATE), COUNT(DISTINCT s), SUM(v) FROM r GROUP BY k, CAST(ts"
                        + " AS DATE)";
        return List.of(
                new Case("days", EXACT, query),
                new Case("days, split and in batches", EXACT + ClosingITCase.SPLIT_BATCHES, query));
    }
}
