package dev.weir.testing;

import static org.apache.flink.configuration.ConfigOptions.key;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.utils.DataTypeUtils;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** The connector {@code memory}. It reads rows from this JVM, in parallel and with checkpoints. */
public final class MemoryConnector implements Connectors.Factory, DynamicTableSinkFactory {
    private static final ConfigOption<String> DATA = key("data").stringType().defaultValue("");

    /** Names the log of a {@link SteppedJob}, which is read in place of the data. */
    private static final ConfigOption<String> SCRIPT = key("script").stringType().noDefaultValue();

    /** One of insert, update, upsert and retract. */
    private static final ConfigOption<String> CHANGES =
            key("changes").stringType().defaultValue("insert");

    /** Takes filters out of the plan. For planning only, as it does not apply them. */
    private static final ConfigOption<Boolean> CONSUMES =
            key("consumes-filters").booleanType().defaultValue(false);

    /** Fails the job once, part of the way through and after a checkpoint. */
    private static final ConfigOption<Boolean> FAILS =
            key("fails-once").booleanType().defaultValue(false);

    private static final Map<String, List<Row>> ROWS = new ConcurrentHashMap<>();
    private static final Set<String> FAILED = ConcurrentHashMap.newKeySet();

    public static String register(List<Row> rows) {
        String id = UUID.randomUUID().toString();
        ROWS.put(id, rows);
        return id;
    }

    public static int failures() {
        return FAILED.size();
    }

    @Override
    public String factoryIdentifier() {
        return "memory";
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(DATA, SCRIPT, CHANGES, CONSUMES, FAILS);
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        ReadableConfig options = FactoryUtil.createTableFactoryHelper(this, context).getOptions();
        DataType type = context.getPhysicalRowDataType();
        if (context.getCatalogTable().getResolvedSchema().getColumn("ts").orElse(null)
                instanceof Column.MetadataColumn logged) {
            List<DataTypes.Field> time = List.of(DataTypes.FIELD("ts", logged.getDataType()));
            return new LoggedSource(
                    new ScriptedSource(options, DataTypeUtils.appendRowFields(type, time)));
        }
        return options.getOptional(SCRIPT).isPresent()
                ? new ScriptedSource(options, type)
                : new Source(options, type);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        return new Connectors.Sink(
                changesOf(FactoryUtil.createTableFactoryHelper(this, context).getOptions()),
                sink -> SinkV2Provider.of(new DiscardingSink<>()));
    }

    private static ChangelogMode changesOf(ReadableConfig options) {
        return switch (options.get(CHANGES)) {
            case "upsert" -> ChangelogMode.upsert();
            case "update" ->
                    ChangelogMode.newBuilder()
                            .addContainedKind(RowKind.INSERT)
                            .addContainedKind(RowKind.UPDATE_AFTER)
                            .build();
            case "retract" -> ChangelogMode.all();
            default -> ChangelogMode.insertOnly();
        };
    }

    private record Source(ReadableConfig options, DataType type)
            implements Connectors.Source, LookupTableSource, SupportsFilterPushDown {
        @Override
        public ChangelogMode getChangelogMode() {
            return changesOf(options);
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            String id = options.get(DATA);
            int size = ROWS.getOrDefault(id, List.of()).size();
            RowAt rowAt =
                    new RowAt(id, context.createDataStructureConverter(type), options.get(FAILS));
            return new Connectors.Scan(
                    true,
                    (provider, env) -> {
                        var positions = env.fromSequence(-1, size - 1L);
                        provider.generateUid("positions").ifPresent(positions::uid);
                        var present = positions.filter(position -> position >= 0);
                        provider.generateUid("present").ifPresent(present::uid);
                        var rows =
                                present.map(rowAt)
                                        .returns(context.<RowData>createTypeInformation(type));
                        provider.generateUid("rows").ifPresent(rows::uid);
                        return rows;
                    });
        }

        @Override
        public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
            return LookupFunctionProvider.of(new NoRows());
        }

        @Override
        public Result applyFilters(List<ResolvedExpression> filters) {
            return options.get(CONSUMES)
                    ? Result.of(filters, List.of())
                    : Result.of(List.of(), filters);
        }
    }

    /** Takes the watermarks out of the plan, as its script has them. */
    private record ScriptedSource(ReadableConfig options, DataType type)
            implements Connectors.Source, SupportsWatermarkPushDown, SupportsSourceWatermark {
        @Override
        public ChangelogMode getChangelogMode() {
            return changesOf(options);
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return new Connectors.Scan(
                    false,
                    (provider, env) ->
                            ScriptedInput.withId(options.get(SCRIPT))
                                    .scan(
                                            env,
                                            context.createTypeInformation(type),
                                            context.createDataStructureConverter(type)));
        }

        @Override
        public void applyWatermark(WatermarkStrategy<RowData> strategy) {}

        @Override
        public void applySourceWatermark() {}
    }

    /** The same, whose rows end with the metadata column {@code ts}. */
    private record LoggedSource(ScriptedSource script)
            implements Connectors.Source, SupportsWatermarkPushDown, SupportsReadingMetadata {
        @Override
        public ChangelogMode getChangelogMode() {
            return script.getChangelogMode();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return script.getScanRuntimeProvider(context);
        }

        @Override
        public void applyWatermark(WatermarkStrategy<RowData> strategy) {}

        @Override
        public Map<String, DataType> listReadableMetadata() {
            return Map.of("ts", DataTypes.TIMESTAMP(3));
        }

        @Override
        public void applyReadableMetadata(List<String> keys, DataType produced) {}

        @Override
        public boolean supportsMetadataProjection() {
            return false;
        }
    }

    /** A lookup that finds nothing. */
    public static final class NoRows extends LookupFunction {
        @Override
        public List<RowData> lookup(RowData key) {
            return List.of();
        }
    }

    private static final class RowAt extends RichMapFunction<Long, RowData>
            implements CheckpointListener {
        private final String id;
        private final DynamicTableSource.DataStructureConverter converter;
        private final boolean fails;
        private int sent;
        private int checkpointsAfterRows;

        RowAt(String id, DynamicTableSource.DataStructureConverter converter, boolean fails) {
            this.id = id;
            this.converter = converter;
            this.fails = fails;
        }

        @Override
        public RowData map(Long position) throws InterruptedException {
            if (fails && !FAILED.contains(id)) {
                if (checkpointsAfterRows > 1 && FAILED.add(id)) {
                    throw new IllegalStateException("the planned failure");
                }
                // Gives checkpoints time to fall in mid-stream.
                Thread.sleep(sent++ < 10 ? 0 : 25);
            }
            return (RowData) converter.toInternal(ROWS.get(id).get(position.intValue()));
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) {
            checkpointsAfterRows += sent > 0 ? 1 : 0;
        }
    }
}
