package dev.weir;

import static org.apache.flink.util.ExceptionUtils.findThrowableWithMessage;

import dev.weir.boot.Bridges;
import dev.weir.config.Settings;
import dev.weir.core.standing.Tables;
import dev.weir.runtime.standing.Mentions;
import dev.weir.runtime.standing.RowtimeField;
import dev.weir.runtime.standing.StandingPipeline;
import dev.weir.runtime.standing.StandingPipeline.Input;
import dev.weir.runtime.standing.StandingSpec;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.utils.TypeInfoDataTypeConverter;
import org.apache.flink.types.Row;

/**
 * Serves queries that come and go from one bounded history of some streams. Commands and answers
 * are lines of JSON, which {@code docs/standing-queries.md} describes.
 *
 * <pre>{@code
 * DataStream<String> answers =
 *         StandingQueries.in(tableEnv).table("bids", bids).answer(commands);
 * }</pre>
 */
public final class StandingQueries {
    private final StreamTableEnvironment environment;
    private final Map<String, Input<?>> inputs = new TreeMap<>();
    private final Map<String, String> ignored = new TreeMap<>();

    /** For each table of the catalog, whether its event time is a TIMESTAMP_LTZ. */
    private final Set<Boolean> timesAreLocal = new HashSet<>();

    private String uid = "weir-standing";
    private Predicate<String> mayBeQueried = table -> true;

    private StandingQueries(StreamTableEnvironment environment) {
        this.environment = environment;
    }

    /** Starts without tables. The {@code weir.*} options are those of the environment. */
    public static StandingQueries in(StreamTableEnvironment environment) {
        return new StandingQueries(environment);
    }

    /**
     * Adds a stream as a table. It needs timestamps and watermarks.
     *
     * @param rows POJOs, records, tuples or named rows, whose fields become the columns
     */
    public <T> StandingQueries table(String name, DataStream<T> rows) {
        DataType type =
                TypeInfoDataTypeConverter.toDataType(
                        ((TableEnvironmentInternal) environment)
                                .getCatalogManager()
                                .getDataTypeFactory(),
                        rows.getType());
        if (!LogicalTypeChecks.isCompositeType(type.getLogicalType())) {
            throw new ValidationException(
                    "The records of '%s' must have fields, but their type is %s."
                            .formatted(name, rows.getType()));
        }
        requireNew(name);
        inputs.put(name, new Input<>(name, rows, type, RowtimeField.NONE));
        return this;
    }

    /**
     * For a replay, whose commands are all known: a table of the database that is added from now on
     * is read only if one of them names it.
     */
    public StandingQueries onlyFor(List<String> commands) {
        mayBeQueried = new Mentions(commands)::includes;
        return this;
    }

    /**
     * Adds a table of the current database. One that has no event time, has updates or is only a
     * sink is not read, and a query on it gets an error answer.
     */
    public StandingQueries table(String name) {
        requireNew(name);
        Table table = environment.from("`" + name.replace("`", "``") + "`");
        List<LogicalType> times =
                table.getResolvedSchema().getColumnDataTypes().stream()
                        .map(DataType::getLogicalType)
                        .filter(
                                type ->
                                        type.is(LogicalTypeFamily.TIMESTAMP)
                                                && LogicalTypeChecks.isRowtimeAttribute(type))
                        .toList();
        if (times.isEmpty()) {
            ignored.put(name, "has no event time. Give it a WATERMARK");
        } else if (times.size() > 1) {
            ignored.put(name, "has several event times. CAST all but one to TIMESTAMP");
        } else if (!mayBeQueried.test(name)) {
            ignored.put(name, "is not read, as the commands were not expected to name it");
        } else {
            read(name, table, times.get(0));
        }
        return this;
    }

    private void read(String name, Table table, LogicalType time) {
        DataType type = table.getResolvedSchema().toSourceRowDataType().bridgedTo(RowData.class);
        try {
            DataStream<RowData> rows = environment.toDataStream(table, type);
            inputs.put(name, new Input<>(name, rows, type, RowtimeField.takeOver(rows)));
            timesAreLocal.add(time.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE));
        } catch (TableException | ValidationException e) {
            if (findThrowableWithMessage(e, "doesn't support consuming").isPresent()) {
                ignored.put(name, "has updates or deletes, and standing queries take only inserts");
            } else if (findThrowableWithMessage(e, "can only be used as a sink").isPresent()) {
                ignored.put(name, "can only be written");
            } else {
                throw e;
            }
        }
    }

    /** Sets the start of the operators' UIDs, which a job with several of these needs. */
    public StandingQueries uid(String prefix) {
        uid = prefix;
        return this;
    }

    /**
     * Returns an answer for each invocation, and for each command that is refused.
     *
     * @param commands lines of JSON, in a stream that needs no timestamps or watermarks. Commands
     *     of equal time keep their order if it has one subtask.
     */
    public DataStream<String> answer(DataStream<String> commands) {
        TableConfig config = environment.getConfig();
        if (config.get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.STREAMING) {
            throw new ValidationException(
                    "Standing queries need 'execution.runtime-mode' = 'streaming'.");
        }
        Settings settings = Settings.read(config);
        Tables tables =
                new Tables(
                        inputs.values().stream()
                                .map(input -> StandingPipeline.describe(input.name(), input.type()))
                                .toList(),
                        new TreeMap<>(ignored),
                        Stream.of(environment.getCurrentCatalog(), environment.getCurrentDatabase())
                                .filter(Objects::nonNull)
                                .toList(),
                        config.getLocalTimeZone());
        StandingSpec spec =
                new StandingSpec(
                        tables,
                        sql -> Bridges.get().compile(sql, tables),
                        settings.standing().retention().toMillis(),
                        settings.standing().limits(),
                        settings.consent().lateRows(),
                        settings.consent().allowedLateness().toMillis(),
                        timesAreLocal.equals(Set.of(true)) ? tables.zone() : ZoneOffset.UTC);
        return StandingPipeline.build(uid, spec, List.copyOf(inputs.values()), commands);
    }

    /**
     * Takes the commands from a table, such as a Kafka topic with the format {@code raw}.
     *
     * @param commands has one column, a STRING with a line of JSON
     */
    public DataStream<String> answer(Table commands) {
        List<DataType> columns = commands.getResolvedSchema().getColumnDataTypes();
        if (columns.size() != 1
                || !columns.get(0).getLogicalType().is(LogicalTypeFamily.CHARACTER_STRING)) {
            throw new ValidationException(
                    "The table of commands must have one STRING column, with a line of JSON in each"
                            + " row. Use 'format' = 'raw'.");
        }
        DataStream<Row> rows = environment.toDataStream(commands);
        return answer(
                rows.map(row -> Objects.toString(row.getField(0), ""), Types.STRING)
                        .name("CommandText")
                        .setParallelism(rows.getParallelism()));
    }

    private void requireNew(String name) {
        if (inputs.containsKey(name) || ignored.containsKey(name)) {
            throw new ValidationException("The table '%s' is added twice.".formatted(name));
        }
    }
}
