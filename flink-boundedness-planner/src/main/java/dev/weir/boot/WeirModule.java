package dev.weir.boot;

import java.util.function.Consumer;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.module.Module;

/**
 * Enables Weir for each statement of its session. It offers no table factory, as Flink asks only
 * the first module that has one.
 */
final class WeirModule extends OptionlessFactory implements Module, Consumer<TableConfig> {

    WeirModule(ReadableConfig config) {
        // Fails now if the planner is out of reach, and not at the first query.
        Bridges.get().installForModules();
        if (config instanceof TableConfig tableConfig) {
            accept(tableConfig);
        }
    }

    /** The planner calls this, as the SQL gateway makes a new configuration for each statement. */
    @Override
    public void accept(TableConfig config) {
        Bridges.enable(config);
    }
}
