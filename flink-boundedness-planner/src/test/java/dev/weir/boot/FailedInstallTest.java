package dev.weir.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.junit.jupiter.api.Test;

class FailedInstallTest {
    @Test
    void userIsToldWhenThePlannerIsOutOfReach() throws Exception {
        PrintStream console = System.err;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        try (URLClassLoader loader = withoutPlanner();
                var ignored = TemporaryClassLoaderContext.of(loader)) {
            System.setErr(new PrintStream(printed, true, UTF_8));
            loader.loadClass(WeirModuleFactory.class.getName()).getConstructor().newInstance();
            assertThat(printed.toString(UTF_8))
                    .contains("Weir is not installed, so 'weir.mode' has no effect.");

            Class<?> config = loader.loadClass(TableConfig.class.getName());
            var enable = loader.loadClass(Bridges.class.getName()).getMethod("enable", config);
            assertThatThrownBy(
                            () -> enable.invoke(null, config.getMethod("getDefault").invoke(null)))
                    .cause()
                    .hasMessageContaining("Weir could not attach to Flink's planner.");
        } finally {
            System.setErr(console);
        }
    }

    private static URLClassLoader withoutPlanner() throws Exception {
        List<URL> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (!entry.contains("flink-table-planner")) {
                entries.add(Path.of(entry).toUri().toURL());
            }
        }
        return new URLClassLoader(
                entries.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    }
}
