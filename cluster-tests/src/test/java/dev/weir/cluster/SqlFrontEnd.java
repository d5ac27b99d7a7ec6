package dev.weir.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The two programs through which Flink takes SQL. Each run starts a new process. */
enum SqlFrontEnd {
    CLIENT {
        @Override
        void run(FlinkCluster cluster, String configLine, List<String> statements)
                throws Exception {
            runScript(cluster, configLine, String.join(";\n", statements) + ";\n");
        }
    },
    GATEWAY {
        @Override
        void run(FlinkCluster cluster, String configLine, List<String> statements)
                throws Exception {
            Rest rest = new Rest(Workspace.freePort());
            String port = "-Dsql-gateway.endpoint.rest.port=" + rest.port();
            try (Jvm gateway =
                    cluster.startSqlProgram(
                            "org.apache.flink.table.gateway.SqlGateway", configLine, port)) {
                gateway.awaitReady(() -> rest.get("/v2/info").has("version"));
                String session =
                        "/v2/sessions/"
                                + rest.post("/v2/sessions", Map.of()).get("sessionHandle").asText();
                for (String statement : statements) {
                    JsonNode started =
                            rest.post(session + "/statements", Map.of("statement", statement));
                    String result =
                            session
                                    + "/operations/"
                                    + started.get("operationHandle").asText()
                                    + "/result/0";
                    Patience.await(statement)
                            .until(
                                    () ->
                                            !rest.get(result)
                                                    .get("resultType")
                                                    .asText()
                                                    .equals("NOT_READY"));
                }
            }
        }
    };

    /** Fails if a statement does. It does not wait for the jobs that it starts. */
    abstract void run(FlinkCluster cluster, String configLine, List<String> statements)
            throws Exception;

    /** Runs a script in the SQL client, and returns what the client printed and logged. */
    static String runScript(FlinkCluster cluster, String configLine, String script)
            throws Exception {
        Path file = Files.writeString(Workspace.newFolder("script").resolve("script.sql"), script);
        String output =
                cluster.startSqlProgram(
                                "org.apache.flink.table.client.SqlClient",
                                configLine,
                                "-f",
                                file.toString())
                        .awaitSuccess();
        // Its exit code does not tell.
        assertThat(output).doesNotContain("[ERROR]");
        return output;
    }
}
