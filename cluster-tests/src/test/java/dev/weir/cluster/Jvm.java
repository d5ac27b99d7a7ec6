package dev.weir.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** A Java process that does not outlive the tests. Its output goes to a file. */
final class Jvm implements AutoCloseable {
    private static final List<String> OPTIONS =
            List.of(
                    "-Xmx768m",
                    // Many short-lived processes share few cores.
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-Djava.net.preferIPv4Stack=true",
                    "--add-opens=java.base/java.lang=ALL-UNNAMED",
                    "--add-opens=java.base/java.util=ALL-UNNAMED");

    private final Path log;
    private final Process process;

    Jvm(String name, Map<String, String> environment, List<String> arguments) throws IOException {
        Path folder = Workspace.newFolder(name);
        log = folder.resolve("output.log");
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(OPTIONS);
        // A killed process leaves its temporary files behind.
        command.add("-Djava.io.tmpdir=" + folder);
        command.add("-Duser.home=" + folder);
        command.addAll(arguments);
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        process.getOutputStream().close();
    }

    /** Waits for a successful end, and returns the output. */
    String awaitSuccess() throws Exception {
        try {
            assertThat(process.waitFor(Patience.LIMIT.toSeconds(), SECONDS))
                    .as("ended: %s", output())
                    .isTrue();
            assertThat(process.exitValue()).as("exit code: %s", output()).isZero();
            return output();
        } finally {
            close();
        }
    }

    /** Waits for a server, whose check may throw until it listens. */
    void awaitReady(Callable<Boolean> isReady) {
        Patience.await("the server that writes " + log)
                .failFast("It has ended. See " + log, () -> !process.isAlive())
                .ignoreExceptions()
                .until(isReady);
    }

    /** Kills the process, as a crash would. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private String output() throws IOException {
        return new String(Files.readAllBytes(log), UTF_8);
    }
}
