package dev.weir.boot;

import java.util.Optional;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.module.Module;

/**
 * Enables Weir for each statement. The SQL gateway makes a new configuration every time, and a
 * module sees it only when it is asked for a source or a sink.
 */
final class WeirModule extends OptionlessFactory
        implements Module, DynamicTableSourceFactory, DynamicTableSinkFactory {

    WeirModule(ReadableConfig config) {
        // Fails now if the planner is out of reach, and not at the first query.
        Bridges.get();
        enable(config);
    }

    @Override
    public Optional<DynamicTableSourceFactory> getTableSourceFactory() {
        return Optional.of(this);
    }

    @Override
    public Optional<DynamicTableSinkFactory> getTableSinkFactory() {
        return Optional.of(this);
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context table) {
        enable(table.getConfiguration());
        return FactoryUtil.createDynamicTableSource(
                null,
                table.getObjectIdentifier(),
                table.getCatalogTable(),
                table.getEnrichmentOptions(),
                table.getConfiguration(),
                table.getClassLoader(),
                table.isTemporary());
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context table) {
        enable(table.getConfiguration());
        return FactoryUtil.createDynamicTableSink(
                null,
                table.getObjectIdentifier(),
                table.getCatalogTable(),
                table.getEnrichmentOptions(),
                table.getConfiguration(),
                table.getClassLoader(),
                table.isTemporary());
    }

    private static void enable(ReadableConfig config) {
        if (config instanceof TableConfig tableConfig) {
            Bridges.enable(tableConfig);
        }
    }
}
