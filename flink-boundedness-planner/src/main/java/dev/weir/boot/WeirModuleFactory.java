package dev.weir.boot;

import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.ModuleFactory;
import org.apache.flink.table.module.Module;
import org.slf4j.LoggerFactory;

/**
 * Serves {@code LOAD MODULE weir}. Flink creates every factory before it creates a planner, so this
 * is also where Weir installs itself when it is on Flink's own class path.
 */
public final class WeirModuleFactory extends OptionlessFactory implements ModuleFactory {
    private static boolean attempted;

    public WeirModuleFactory() {
        installOnce();
    }

    private static synchronized void installOnce() {
        // A default for the whole JVM must not keep a job's or a session's class loader alive.
        boolean besideFlink =
                WeirModuleFactory.class.getClassLoader() == Factory.class.getClassLoader();
        if (!besideFlink || attempted) {
            return;
        }
        attempted = true;
        try {
            Bridges.get().installAsDefault();
        } catch (RuntimeException | LinkageError e) {
            // Throwing would break the discovery of every other factory.
            LoggerFactory.getLogger(WeirModuleFactory.class)
                    .error("Weir is not installed, so 'weir.mode' has no effect.", e);
        }
    }

    @Override
    public Module createModule(Context context) {
        FactoryUtil.createModuleFactoryHelper(this, context).validate();
        return new WeirModule(context.getConfiguration());
    }
}
