package dev.weir.examples;

import dev.weir.StandingQueries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.command.SetOperation;

/**
 * Serves standing queries on a cluster. Its argument is a script that defines the tables to be
 * queried, and two more, {@code commands} and {@code answers}, with a line of JSON in each row.
 * Each statement ends with a semicolon at the end of a line.
 */
public final class StandingJob {
    private static final Pattern STATEMENT_END = Pattern.compile("(?m);\\h*(--.*)?$");

    private StandingJob() {}

    public static void main(String[] args) throws IOException {
        if (args.length != 1) {
            throw new IllegalArgumentException("Give one argument: TABLES.sql");
        }
        StreamTableEnvironment tables =
                StreamTableEnvironment.create(StreamExecutionEnvironment.getExecutionEnvironment());
        String script =
                Files.readString(Path.of(args[0]))
                        .replace("\uFEFF", "")
                        .replaceAll("(?m)^\\s*--.*", "");
        for (String statement :
                STATEMENT_END.splitAsStream(script).filter(text -> !text.isBlank()).toList()) {
            Operation operation =
                    ((TableEnvironmentInternal) tables).getParser().parse(statement).get(0);
            if (operation instanceof SetOperation set) {
                set.getKey()
                        .ifPresent(
                                key -> tables.getConfig().set(key, set.getValue().orElseThrow()));
            } else {
                tables.executeSql(statement);
            }
        }

        StandingQueries queries = StandingQueries.in(tables);
        for (String table : tables.listTables()) {
            queries.table(table);
        }
        tables.fromDataStream(queries.answer(tables.from("commands"))).executeInsert("answers");
    }
}
