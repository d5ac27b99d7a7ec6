package dev.weir;

import dev.weir.testing.Shop;
import dev.weir.testing.TestTable;
import java.time.Duration;
import java.util.List;

class SlidingJoinITCase extends OperatorContract {
    private static final String EXACT = "SET 'weir.late-rows' = 'fail';";

    @Override
    String operator() {
        return "SlidingJoin";
    }

    @Override
    Duration watermarkDelay() {
        return Shop.WATERMARK_DELAY;
    }

    @Override
    List<TestTable> tables(int size) {
        return Shop.tables(7, size);
    }

    @Override
    List<Case> cases() {
        return List.of(
                new Case(
                        "full join in a band",
                        EXACT,
                        "SELECT o.id, p.id, p.v FROM o FULL JOIN p ON o.k = p.k AND o.v < p.v AND"
                                + " p.ts BETWEEN o.ts AND o.ts + INTERVAL '20' SECOND"),
                new Case(
                        "anti join",
                        EXACT,
                        "SELECT o.id FROM o WHERE NOT EXISTS (SELECT 1 FROM p WHERE p.id = o.id AND"
                                + " p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' SECOND)"),
                new Case(
                        "best witness",
                        "",
                        "SELECT o.id FROM o WHERE EXISTS (SELECT 1 FROM p WHERE p.k = o.k AND p.v <"
                                + " o.v)"),
                new Case(
                        "parent and children",
                        EXACT
                                + "SET 'weir.tables.o.unique' = 'id'; SET"
                                + " 'weir.tables.p.references.o.columns' = 'id'; SET"
                                + " 'weir.tables.p.references.o.max-before' = '10 s'; SET"
                                + " 'weir.tables.p.references.o.max-after' = '1 min';",
                        "SELECT o.v, p.v FROM o JOIN p ON o.id = p.id WHERE o.v > 0"),
                new Case(
                        "fallback window",
                        EXACT + "SET 'weir.fallback.window' = '15 s';",
                        "SELECT o.id, p.id FROM o JOIN p ON o.k = p.k",
                        "SELECT o.id, p.id FROM o JOIN p ON o.k = p.k AND p.ts BETWEEN o.ts -"
                                + " INTERVAL '15' SECOND AND o.ts + INTERVAL '15' SECOND"));
    }
}
