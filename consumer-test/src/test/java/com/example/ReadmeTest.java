package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.Weir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the README's example. Its text and data come from {@code -Dweir.checkout}. */
class ReadmeTest {
    private static final Path CHECKOUT = Path.of(System.getProperty("weir.checkout", ".."));
    private static final Path FLIGHTS = CHECKOUT.resolve("examples-job/flights").toAbsolutePath();

    @RegisterExtension
    static final MiniClusterExtension CLUSTER =
            new MiniClusterExtension(
                    new MiniClusterResourceConfiguration.Builder()
                            .setConfiguration(onLoopback())
                            .setNumberSlotsPerTaskManager(2)
                            .build());

    @Test
    void exampleGivesFlinksAnswerFromEighteenEntries() throws IOException {
        TableEnvironment tables =
                StreamTableEnvironment.create(StreamExecutionEnvironment.getExecutionEnvironment());
        String flights = Files.readString(FLIGHTS.resolve("flights.sql"));
        for (String table : find("(CREATE TABLE [^;]+)", flights)) {
            tables.executeSql(table.replace("'data/", "'" + FLIGHTS + "/data/"));
        }
        String readme = Files.readString(CHECKOUT.resolve("README.md"));
        String example = find("```sql([^`]+SELECT DISTINCT[^`]+)```", readme).get(0);
        String query = find("(SELECT [^;]+)", example).get(0);
        List<Row> onFlink = run(tables, query);

        Pattern.compile("SET '(.+)' = '(.+)';")
                .matcher(example)
                .results()
                .forEach(option -> tables.getConfig().set(option.group(1), option.group(2)));

        assertThat(tables.explainSql(query)).contains("SynopsisJoin(");
        assertThat(Weir.check(tables, query).maxEntries()).isEqualTo(18);
        assertThat(run(tables, query)).isNotEmpty().containsExactlyInAnyOrderElementsOf(onFlink);
    }

    private static List<Row> run(TableEnvironment tables, String query) {
        return CollectionUtil.iteratorToList(tables.executeSql(query).collect());
    }

    private static List<String> find(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results().map(m -> m.group(1)).toList();
    }

    private static Configuration onLoopback() {
        Configuration config = new Configuration();
        List.of(
                        "jobmanager.bind-host",
                        "taskmanager.bind-host",
                        "taskmanager.host",
                        "rest.bind-address",
                        "rest.address")
                .forEach(key -> config.setString(key, "127.0.0.1"));
        return config;
    }
}
