package dev.weir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.report.OperatorReport;
import dev.weir.report.QueryReport;
import dev.weir.testing.Answer;
import dev.weir.testing.DuckDb;
import dev.weir.testing.MemoryConnector;
import dev.weir.testing.Session;
import dev.weir.testing.TestTable;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What every operator of Weir must do: give DuckDB's answer and stay within its bound, at any
 * parallelism, on either backend, and across a failure.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OperatorContract {

    /**
     * One query.
     *
     * @param options SET statements
     * @param oracleQuery what DuckDB must be asked for the same answer
     */
    record Case(String name, String options, String query, String oracleQuery) {
        Case(String name, String options, String query) {
            this(name, options, query, query);
        }

        @Override
        public String toString() {
            return name;
        }
    }

    /** The plan node that every case must have. */
    abstract String operator();

    abstract List<TestTable> tables();

    abstract List<Case> cases();

    boolean returnsOnlyInserts() {
        return true;
    }

    Stream<Arguments> runs() {
        return cases().stream()
                .flatMap(
                        c ->
                                Stream.of(1, 4)
                                        .flatMap(
                                                p ->
                                                        Stream.of("hashmap", "rocksdb")
                                                                .map(
                                                                        backend ->
                                                                                Arguments.of(
                                                                                        c, p,
                                                                                        backend))));
    }

    Stream<Arguments> failures() {
        return cases().stream()
                .map(c -> Arguments.of(c, cases().indexOf(c) % 2 == 0 ? "hashmap" : "rocksdb"));
    }

    @ParameterizedTest(name = "{0} at parallelism {1} on {2}")
    @MethodSource("runs")
    void equalsDuckDb(Case example, int parallelism, String backend) throws Exception {
        verify(example, session(example, parallelism, backend).create(tables()));
    }

    @ParameterizedTest(name = "{0} on {1}")
    @MethodSource("failures")
    void equalsDuckDbAfterFailureAndRestore(Case example, String backend) throws Exception {
        Session session =
                session(example, 2, backend)
                        .set("execution.checkpointing.interval", "50 ms")
                        // Only barriers and the end of input flush.
                        .set("weir.flush-interval", "1 h")
                        .set("restart-strategy.type", "fixed-delay")
                        .set("restart-strategy.fixed-delay.attempts", "5")
                        .set("restart-strategy.fixed-delay.delay", "0 ms");
        tables().forEach(table -> session.create(table, "'fails-once' = 'true'"));
        int before = MemoryConnector.failures();
        verify(example, session);
        assertThat(MemoryConnector.failures()).as("failures").isGreaterThan(before);
    }

    private static Session session(Case example, int parallelism, String backend) {
        return new Session()
                .set("parallelism.default", Integer.toString(parallelism))
                .set("state.backend.type", backend)
                .setAll(example.options());
    }

    private void verify(Case example, Session session) throws Exception {
        QueryReport report = session.check(example.query());
        assertThat(report.operators())
                .extracting(OperatorReport::operator)
                .contains(operator())
                .doesNotContain("Join", "OverAggregate");
        Answer answer = session.run(example.query());
        try (DuckDb oracle = new DuckDb(tables())) {
            assertThat(answer.rows())
                    .isNotEmpty()
                    .isEqualTo(oracle.answer(example.oracleQuery()).rows());
        }
        if (returnsOnlyInserts()
                && report.operators().stream().allMatch(o -> o.operator().equals(operator()))) {
            assertThat(answer.isInsertOnly()).as("insert-only").isTrue();
        }
        if (report.maxEntries() != null) {
            assertThat(BigInteger.valueOf(session.metric("entriesHeld")))
                    .isPositive()
                    .isLessThanOrEqualTo(report.maxEntries());
        }
    }
}
