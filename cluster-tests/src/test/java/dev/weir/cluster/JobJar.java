package dev.weir.cluster;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;

/** Builds what the shade plugin would: a job's classes and Weir's in one jar. */
final class JobJar {
    private JobJar() {}

    static Path carryingWeir() throws IOException {
        Path jar =
                Files.copy(Workspace.examplesJar(), Workspace.newFolder("jar").resolve("job.jar"));
        try (FileSystem job = FileSystems.newFileSystem(jar);
                FileSystem weir = FileSystems.newFileSystem(Workspace.bundle());
                Stream<Path> files = Files.walk(weir.getPath("/"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path copy = job.getPath(file.toString());
                Files.createDirectories(copy.getParent());
                if (Files.notExists(copy)) {
                    Files.copy(file, copy);
                } else if (file.startsWith("/META-INF/services")) {
                    Files.write(copy, Files.readAllBytes(file), StandardOpenOption.APPEND);
                }
            }
        }
        return jar;
    }
}
