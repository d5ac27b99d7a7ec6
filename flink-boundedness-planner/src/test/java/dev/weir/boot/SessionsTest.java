package dev.weir.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.Verdict;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.PlannerConfig;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.planner.plan.ExecNodeGraphInternalPlan;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.utils.ExecNodeMetadataUtil;
import org.apache.flink.util.ChildFirstClassLoader;
import org.junit.jupiter.api.Test;

/** Sessions of one gateway, which share Flink's planner classes but not Weir's. */
class SessionsTest {
    private static final String INSERT =
            "INSERT INTO o SELECT s.k FROM s, s t WHERE s.k = t.v AND s.k IN (1, 2)";

    private static URLClassLoader withOwnWeir() {
        URL[] jar =
                Stream.of(Bridges.class, Verdict.class)
                        .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                        .toArray(URL[]::new);
        Consumer<Throwable> ignore = failure -> {};
        return new ChildFirstClassLoader(
                jar, SessionsTest.class.getClassLoader(), new String[0], ignore);
    }

    private static TableEnvironment session(ClassLoader loader) {
        TableEnvironment session =
                TableEnvironment.create(
                        EnvironmentSettings.newInstance().withClassLoader(loader).build());
        session.executeSql("CREATE TABLE s (k INT, v INT) WITH ('connector' = 'datagen')");
        session.executeSql("CREATE TABLE o (k INT) WITH ('connector' = 'blackhole')");
        return session;
    }

    /** The gateway forgets, after each statement, what a module has put into its configuration. */
    private static TableEnvironment withModule(ClassLoader loader) {
        TableEnvironment session = session(loader);
        session.executeSql("LOAD MODULE weir");
        session.getConfig().setPlannerConfig(PlannerConfig.EMPTY_CONFIG);
        session.getConfig().getConfiguration().removeKey("weir.mode");
        return session;
    }

    private static ClassLoader loaderOfJoinIn(String plan, TableEnvironment session)
            throws Exception {
        var loaded =
                (ExecNodeGraphInternalPlan)
                        ((TableEnvironmentImpl) session)
                                .getPlanner()
                                .loadPlan(PlanReference.fromJsonString(plan));
        ExecNode<?> node = loaded.getExecNodeGraph().getRootNodes().get(0);
        while (!node.getClass().getName().startsWith("dev.weir.")) {
            node = node.getInputEdges().get(0).getSource();
        }
        return node.getClass().getClassLoader();
    }

    @Test
    void moduleEnablesWeirForEachStatementOfItsOwnSessionOnly() {
        ClassLoader loader = SessionsTest.class.getClassLoader();
        assertThat(withModule(loader).explainSql(INSERT)).contains("SynopsisJoin(");
        assertThat(session(loader).explainSql(INSERT)).doesNotContain("SynopsisJoin(");
    }

    @Test
    void eachSessionPlansAndLoadsWithItsOwnClasses() throws Exception {
        URLClassLoader first = withOwnWeir();
        try (URLClassLoader second = withOwnWeir();
                URLClassLoader third = withOwnWeir()) {
            TableEnvironment early = withModule(first);
            var unwritten = early.compilePlanSql(INSERT);
            TableEnvironment late = withModule(second);
            String plan = unwritten.asJsonString();
            assertThat(loaderOfJoinIn(plan, early)).isSameAs(first);
            assertThat(loaderOfJoinIn(plan, late)).isSameAs(second);

            first.close();
            assertThat(loaderOfJoinIn(plan, withModule(third))).isSameAs(third);
            assertThat(late.explainSql(INSERT)).contains("SynopsisJoin(");
            assertThat(ExecNodeMetadataUtil.execNodes())
                    .extracting(Class::getClassLoader)
                    .contains(second, third)
                    .doesNotContain(first);
        }
    }
}
