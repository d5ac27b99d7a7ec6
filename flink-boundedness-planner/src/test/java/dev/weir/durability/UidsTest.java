package dev.weir.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.Weir;
import dev.weir.testing.TestTable;
import java.util.List;
import java.util.Objects;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Savepoints find their operators by these UIDs. */
class UidsTest {
    private static final String JOIN = Scenario.named("synopsis-counts").query();
    private static final String FIRST = "weir:synopsis(s,t)#1:join";
    private static final String SECOND = "weir:synopsis(s,t)#2:join";

    private final StreamExecutionEnvironment streams =
            new StreamExecutionEnvironment(new Configuration());
    private final StreamTableEnvironment tables = StreamTableEnvironment.create(streams);

    @BeforeEach
    void createTables() {
        Weir.enable(tables);
        for (TestTable table : Scenario.TABLES) {
            tables.executeSql(
                    "CREATE TABLE %s (%s%s) WITH ('connector' = 'feed')"
                            .formatted(
                                    table.name(),
                                    String.join(", ", table.columns()),
                                    table.extra()));
        }
    }

    @Test
    void everyStepHasOne() {
        convert(Scenario.named("synopsis-two-passes").query());
        assertThat(uids())
                .containsExactlyInAnyOrder(
                        FIRST,
                        FIRST + "-reduce-a",
                        FIRST + "-reduce-b",
                        "weir:synopsis(s,t)#1:distinct",
                        "weir:synopsis(s,t)#1:distinct-reduce-a");
    }

    @Test
    void explainsAndEarlierJobsDoNotChangeThem() {
        convert(JOIN);
        List<String> earlier = uids();
        tables.explainSql(JOIN);
        convert(JOIN);
        assertThat(uids()).contains(FIRST).containsExactlyInAnyOrderElementsOf(earlier);
    }

    @Test
    void likeJoinsOfOneStatementDiffer() {
        convert(JOIN + " UNION ALL " + JOIN.replace("49", "9"));
        assertThat(uids()).contains(FIRST, SECOND);
    }

    @Test
    void twoConversionsOfOneQueryDiffer() {
        convert(JOIN);
        convert(JOIN);
        assertThat(uids()).contains(FIRST, SECOND);
    }

    @Test
    void convertedStreamsHaveNoGeneratedName() {
        tables.createTemporaryView("numbers", tables.fromDataStream(streams.fromSequence(0, 9)));
        convert("SELECT DISTINCT n.f0 FROM numbers n, t WHERE n.f0 < t.v AND n.f0 IN (1, 2)");
        assertThat(uids()).contains("weir:synopsis(stream,t)#1:join");
    }

    @Test
    void slidingJoinsHaveThemToo() {
        tables.getConfig().set("weir.late-rows", "fail");
        convert(Scenario.named("sliding-band").query());
        convert(Scenario.named("sliding-anti").query());
        assertThat(uids())
                .containsExactlyInAnyOrder("weir:sliding(s,t)#1:join", "weir:sliding(s,t)#2:join");
    }

    @Test
    void flinksSwitchTurnsThemOff() {
        tables.getConfig().set("table.exec.uid.generation", "DISABLED");
        convert(JOIN);
        assertThat(uids()).isEmpty();
    }

    private void convert(String query) {
        tables.toChangelogStream(tables.sqlQuery(query)).print();
    }

    /** Ends the job's definition. Flink builds no job graph if two UIDs collide. */
    private List<String> uids() {
        StreamGraph graph = streams.getStreamGraph();
        graph.getJobGraph();
        return graph.getStreamNodes().stream()
                .map(StreamNode::getTransformationUID)
                .filter(Objects::nonNull)
                .toList();
    }
}
