package dev.weir.cli.demo;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.legacy.table.connector.source.SourceFunctionProvider;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.module.Module;
import org.apache.flink.table.types.logical.RowType;

/**
 * A module that reads the script's tables through a {@link Replay}, in place of their connector.
 */
record ReplayTables(FlightsData data, Replay replay) implements Module, DynamicTableSourceFactory {

    static final String NAME = "replay";

    @Override
    public Optional<DynamicTableSourceFactory> getTableSourceFactory() {
        return Optional.of(this);
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        ResolvedCatalogTable table = context.getCatalogTable();
        String path = Objects.requireNonNull(table.getOptions().get("path"));
        List<RowData> rows =
                data.rows(path, (RowType) context.getPhysicalRowDataType().getLogicalType());
        ResolvedSchema schema = table.getResolvedSchema();
        int timeField =
                schema.getWatermarkSpecs().stream()
                        .mapToInt(
                                spec -> schema.getColumnNames().indexOf(spec.getRowtimeAttribute()))
                        .findFirst()
                        .orElse(-1);
        replay.setFeed(new Feed(path, rows, timeField));
        return new Source(new ReplaySource(replay.id(), path));
    }

    @Override
    public String factoryIdentifier() {
        return NAME;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    private record Source(ReplaySource function) implements ScanTableSource {

        @Override
        public ChangelogMode getChangelogMode() {
            return ChangelogMode.insertOnly();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return SourceFunctionProvider.of(function, false);
        }

        @Override
        public DynamicTableSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return NAME;
        }
    }
}
