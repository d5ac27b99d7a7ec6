package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.report.Guarantee;
import dev.weir.report.QueryReport;
import dev.weir.report.StateGrade;
import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import java.time.LocalDate;
import java.util.Map;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeclarationsITCase {

    private static final LocalDate DAY = LocalDate.of(2020, 1, 1);

    private final Session session =
            new Session()
                    .create(
                            TestTable.of(
                                    "sales",
                                    "shop INT, city STRING, sold DATE",
                                    Row.of(1, "Oslo", DAY),
                                    Row.of(null, null, null),
                                    Row.of(2, "Rome", DAY),
                                    Row.of(77, "Lima", DAY.plusYears(1)),
                                    Row.of(77, "Lima", DAY.plusYears(1))))
                    .create(TestTable.of("limits", "n INT", Row.of(5)));

    @ParameterizedTest(name = "{0} {1}")
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    shop | min = 1, max = 9 | sales.shop has the value 77
                    city | values = Oslo;Rome | sales.city has the value 'Lima'
                    city | max-distinct = 2 | sales.city has the value 'Lima', which is one more than its declared max-distinct of 2
                    sold | min = 2020-01-01, max = 2020-12-31 | sales.sold has the value 2021-01-01
                    """)
    void violationFailsOrIsDroppedAndCounted(String column, String declarations, String message)
            throws Exception {
        for (String declaration : declarations.split(", ")) {
            session.set(
                    "weir.tables.sales.fields." + column + "." + declaration.split(" = ")[0],
                    declaration.split(" = ")[1]);
        }
        String query = "SELECT " + column + " FROM sales, limits";
        QueryReport report = session.check(query);
        assertThat(report.state()).isEqualTo(StateGrade.CONSTANT);
        assertThat(report.guarantee()).isEqualTo(Guarantee.EXACT_IF_DECLARED);
        assertThatThrownBy(() -> session.run(query)).rootCause().hasMessageContaining(message);

        Map<String, Integer> kept = session.set("weir.on-violation", "drop").run(query).rows();
        assertThat(kept).containsEntry("null", 1);
        assertThat(kept.values().stream().mapToInt(Integer::intValue).sum()).isEqualTo(3);
        assertThat(session.metric("numViolations")).isEqualTo(2);
    }

    @Test
    void distinctValuesAreCountedOverAllSubtasks() {
        session.set("parallelism.default", "4")
                .set("weir.tables.sales.fields.city.max-distinct", "2");
        assertThatThrownBy(() -> session.run("SELECT city, COUNT(*) FROM sales GROUP BY city"))
                .rootCause()
                .hasMessageContaining("max-distinct of 2");
    }

    @Test
    void queryThatIsBoundedAnywayDoesNotRelyOnDeclarations() throws Exception {
        session.set("weir.tables.sales.fields.shop.max", "9");
        String query = "SELECT DISTINCT shop FROM sales, limits WHERE shop BETWEEN 50 AND 99";
        assertThat(session.check(query).guarantee()).isEqualTo(Guarantee.EXACT);
        assertThat(session.run(query).rows()).containsOnlyKeys("77");
    }
}
