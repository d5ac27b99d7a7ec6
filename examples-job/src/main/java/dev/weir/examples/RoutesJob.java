package dev.weir.examples;

import dev.weir.Weir;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Finds the routes that were flown again after a cancellation, in at most 18 entries of state.
 *
 * <p>Its arguments are the folder with the flights data and a folder for the result.
 */
public final class RoutesJob {
    private RoutesJob() {}

    public static void main(String[] args) {
        if (args.length != 2) {
            throw new IllegalArgumentException("Give two arguments: DATA_FOLDER RESULT_FOLDER");
        }
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
        // Works whether Weir is in Flink's lib/ or in this job's jar.
        Weir.enable(tables);

        tables.executeSql(
                """
                CREATE TABLE departures (
                  dep_ts TIMESTAMP(3), flight_id BIGINT, sched_hour TIMESTAMP(3), carrier STRING,
                  flight_no INT, tailnum STRING, origin STRING, dest STRING, dep_delay INT,
                  distance INT)
                """
                        + inCsv(args[0] + "/departures.csv.gz"));
        tables.executeSql(
                """
                CREATE TABLE cancellations (
                  sched_ts TIMESTAMP(3), flight_id BIGINT, carrier STRING, tailnum STRING,
                  origin STRING, dest STRING)
                """
                        + inCsv(args[0] + "/cancellations.csv"));
        tables.executeSql("CREATE TABLE routes (carrier STRING, dest STRING) " + inCsv(args[1]));
        tables.executeSql(
                """
                INSERT INTO routes
                SELECT DISTINCT c.carrier, c.dest
                FROM cancellations c JOIN departures d
                  ON c.carrier = d.carrier AND c.dest = d.dest AND d.dep_ts > c.sched_ts
                WHERE c.carrier IN ('AA', 'DL', 'UA') AND c.dest IN ('ATL', 'ORD')
                """);
    }

    private static String inCsv(String path) {
        return "WITH ('connector' = 'filesystem', 'format' = 'csv', 'csv.null-literal' = '', 'path' = '%s')"
                .formatted(path.replace("'", "''"));
    }
}
