package dev.weir.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** The files and ports of a test run. Logs stay in {@code target/run}. */
final class Workspace {
    static final String LOOPBACK = "127.0.0.1";
    static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();

    private static final Set<Integer> PORTS_GIVEN = new HashSet<>();

    private Workspace() {}

    static Path bundle() {
        return built(
                "flink-boundedness-planner/target/flink-boundedness-planner-%s-bundle.jar"
                        .formatted(System.getProperty("weir.version")));
    }

    static Path examplesJar() {
        return built("examples-job/target/weir-examples.jar");
    }

    static Path fetched(String artifact) {
        return built("cluster-tests/target/dependency/" + artifact + ".jar");
    }

    static Path newFolder(String name) throws IOException {
        return Files.createTempDirectory(
                Files.createDirectories(Path.of("target/run").toAbsolutePath()), name + "-");
    }

    static synchronized int freePort() throws IOException {
        while (true) {
            try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
                if (PORTS_GIVEN.add(socket.getLocalPort())) {
                    return socket.getLocalPort();
                }
            }
        }
    }

    private static Path built(String file) {
        assertThat(PROJECT.resolve(file)).as("a product of 'mvn package'").exists();
        return PROJECT.resolve(file);
    }
}
