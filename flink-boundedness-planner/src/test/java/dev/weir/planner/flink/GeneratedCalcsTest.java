package dev.weir.planner.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.runtime.table.CalcChain;
import dev.weir.testing.Session;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.jobgraph.JobVertex;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassReader;
import org.apache.flink.shaded.asm9.org.objectweb.asm.commons.CodeSizeEvaluator;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.ClassNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.MethodNode;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.table.api.bridge.java.StreamStatementSet;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.runtime.generated.GeneratedClass;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.SimpleCompiler;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The code of the Calcs in a job graph. It also tells when a release of Flink changes its form. */
@Tag("thorough")
class GeneratedCalcsTest {
    private static final String BY_DAY = " FROM a GROUP BY DATE_FORMAT(ts, 'yyyy-MM-dd')";
    private static final String SPARED = "if (copiesFields && ";

    private final ClassLoader loader = getClass().getClassLoader();
    private final Session session =
            new Session()
                    .set("weir.late-rows", "fail")
                    .execute(
                            "CREATE TABLE a (s STRING, r ROW<t STRING>, m ROW<e MAP<INT, STRING>>,"
                                + " u AS UPPER(s), ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH"
                                + " ('connector' = 'datagen')")
                    .execute("CREATE TABLE b (s STRING NOT NULL) WITH ('connector' = 'blackhole')");

    private record Calc(String code, boolean endsInShuffles, boolean isSplit, int longest) {}

    /** Keeps what it is given. */
    public static final class Previous extends ScalarFunction {
        private String last;

        public String eval(String text) {
            String before = last;
            last = text;
            return before;
        }
    }

    /** Those in the task of the source. */
    private List<Calc> calcsOf(String... queries) {
        StreamStatementSet statements = session.environment().createStatementSet();
        for (String query : queries) {
            statements.addInsertSql("INSERT INTO b " + query);
        }
        statements.attachAsDataStream();
        JobVertex source =
                session.streams()
                        .getStreamGraph()
                        .getJobGraph()
                        .getVerticesSortedTopologicallyFromSources()
                        .get(0);
        StreamConfig task = new StreamConfig(source.getConfiguration());
        List<Calc> calcs = new ArrayList<>();
        for (StreamConfig operator : task.getTransitiveChainedTaskConfigs(loader).values()) {
            var calc = CalcChain.calcIn(operator.getStreamOperatorFactory(loader));
            if (calc != null) {
                Class<?> compiled = calc.getGeneratedClass().compile(loader);
                calcs.add(
                        new Calc(
                                calc.getGeneratedClass().getCode(),
                                CalcChain.endsInShuffles(task, operator, loader),
                                Stream.of(compiled.getDeclaredMethods())
                                        .anyMatch(method -> method.getName().contains("_split")),
                                longestMethodIn(calc.getGeneratedClass())));
            }
        }
        return calcs;
    }

    @Test
    void datesAreRememberedAndNoLiteralIsTakenForOne() {
        String literal =
                "this.references = references;\n"
                    + "org.apache.flink.table.data.binary.BinaryStringData.fromString(\n"
                    + "org.apache.flink.table.utils.DateTimeUtils.formatTimestamp(x.toString())\n";
        String query =
                "SELECT MAX(s || '%s') || MAX(CAST(ts AS STRING)) || MAX(DATE_FORMAT(CAST(ts AS"
                        + " TIMESTAMP_LTZ(3)), s))";
        assertThat(calcsOf(query.formatted(literal) + BY_DAY))
                .anySatisfy(
                        calc ->
                                assertThat(calc.code)
                                        .contains("dateTexts0.format(", "dateTexts1.format(")
                                        .contains("formatTimestamp(x.")
                                        .doesNotContain("dateTexts2"));
    }

    @Test
    void fieldsOnTheirWayToAShuffleAreNotCopied() {
        assertThat(calcsOf("SELECT MAX(s) || MAX(r.t)" + BY_DAY))
                .isNotEmpty()
                .allMatch(calc -> calc.endsInShuffles && calc.code.contains(SPARED));
    }

    @Test
    void fieldsThatReachAnotherKindOfOperatorInTheChainAreCopied() {
        // With the same columns, both read one Calc. The check for NULL is chained to it.
        String all = "s || u || r.t || m.e[1]";
        assertThat(
                        calcsOf(
                                "SELECT MAX(" + all + ")" + BY_DAY,
                                "SELECT " + all + " FROM a WHERE ts > CURRENT_WATERMARK(ts)"))
                .filteredOn(calc -> calc.code.contains("toUpperCase"))
                .extracting(Calc::endsInShuffles)
                .containsExactly(false);
    }

    @Test
    void fieldsOnTheirWayToAWindowsBufferAreNotCopied() {
        String query =
                "SELECT a.s FROM a JOIN (SELECT MAX(s) AS t, window_end FROM TABLE(TUMBLE(TABLE"
                        + " a, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY window_start,"
                        + " window_end) w ON a.s = w.t AND a.ts BETWEEN w.window_end - INTERVAL '1'"
                        + " MINUTE AND w.window_end";
        assertThat(session.explain(query)).contains("SlidingJoin", "LocalWindowAggregate");
        assertThat(calcsOf(query))
                .isNotEmpty()
                .allMatch(calc -> calc.endsInShuffles && calc.code.contains(SPARED));
    }

    @Test
    void methodsStayWholeUnlessTheUserSetsTheirLength() {
        String query = "SELECT MAX(s || r.t || s) || MIN(u || s || u) || MAX(LOWER(r.t))" + BY_DAY;
        String length = "table.generated-code.max-length";
        assertThat(calcsOf(query))
                .anyMatch(calc -> calc.code.length() > 4_000)
                .noneMatch(Calc::isSplit);
        assertThat(session.environment().getConfig().toMap()).doesNotContainKey(length);

        session.set(length, "500");
        assertThat(calcsOf(query)).anyMatch(Calc::isSplit);
    }

    /** HotSpot never compiles a method of over 8,000 bytes. These make many of few characters. */
    @ParameterizedTest
    @ValueSource(strings = {"n + %d", "n * n - n + n * %d - n"})
    void methodsOfWideRowsCanBeCompiled(String column) {
        session.execute(
                "CREATE TABLE w (n BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH"
                        + " ('connector' = 'datagen')");
        String values =
                IntStream.range(1, 120)
                        .mapToObj(column::formatted)
                        .collect(Collectors.joining(", "));
        String query =
                "SELECT CAST(COUNT(DISTINCT ARRAY[%s]) AS STRING) FROM w GROUP BY CAST(ts AS DATE)";

        assertThat(calcsOf(query.formatted(values)))
                .anyMatch(Calc::isSplit)
                .allSatisfy(calc -> assertThat(calc.longest).isBetween(1, 8_000));
    }

    private static int longestMethodIn(GeneratedClass<?> generated) {
        try {
            Field split = GeneratedClass.class.getDeclaredField("splitCode");
            split.setAccessible(true);
            SimpleCompiler compiler = new SimpleCompiler();
            compiler.cook((String) split.get(generated));
            int longest = 0;
            for (byte[] bytes : compiler.getBytecodes().values()) {
                ClassNode type = new ClassNode();
                new ClassReader(bytes).accept(type, 0);
                for (MethodNode method : type.methods) {
                    CodeSizeEvaluator size = new CodeSizeEvaluator(null);
                    method.accept(size);
                    longest =
                            Math.max(longest, method.name.equals("<init>") ? 0 : size.getMaxSize());
                }
            }
            return longest;
        } catch (ReflectiveOperationException | CompileException e) {
            throw new AssertionError(e);
        }
    }

    @Test
    void aRowWithAMapIsCopied() {
        assertThat(calcsOf("SELECT MAX(m.e[1])" + BY_DAY))
                .isNotEmpty()
                .noneMatch(calc -> calc.code.contains(SPARED));
    }

    @Test
    void theArgumentOfAFunctionIsCopied() {
        session.environment().createTemporarySystemFunction("previous", Previous.class);
        assertThat(calcsOf("SELECT MAX(previous(s))" + BY_DAY))
                .filteredOn(calc -> calc.code.contains("Previous"))
                .isNotEmpty()
                .noneMatch(calc -> calc.code.contains(SPARED));
    }
}
