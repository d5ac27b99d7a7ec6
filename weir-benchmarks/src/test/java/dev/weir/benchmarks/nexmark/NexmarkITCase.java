package dev.weir.benchmarks.nexmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cli.Outcome;
import dev.weir.cli.Scripts;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The grades, and a small slice of {@link NexmarkLongRun}. */
class NexmarkITCase {
    @TempDir private Path folder;

    @Tag("thorough")
    @ParameterizedTest
    @EnumSource
    void theDeclarationsBoundEveryQuery(Topic topic) {
        String script =
                Stream.of(topic.script(), Nexmark.declarations(), Nexmark.queries().values())
                        .flatMap(Collection::stream)
                        .map(statement -> statement.sql() + ";")
                        .collect(Collectors.joining("\n"));

        Outcome check = Outcome.weir("check", Scripts.script(folder, script), "--format=json");

        assertThat(check.exitedWith(0).queries())
                .hasSize(11)
                .allSatisfy(
                        query -> {
                            assertThat(query.get("state").asText())
                                    .as("%s", query.get("reason"))
                                    .isIn("time", "constant");
                            assertThat(query.get("guarantee").asText()).startsWith("exact");
                        });
    }

    /** This connector is told which columns to parse. */
    @Tag("thorough")
    @Test
    void sourcesReadWhatTheyReadWithoutWeir() {
        List<String> scans = scansOfFiles("rewrite");
        assertThat(scans)
                .anyMatch(scan -> scan.contains("project="))
                .isEqualTo(scansOfFiles("off"));
    }

    private List<String> scansOfFiles(String mode) {
        String script =
                Stream.of(Topic.ROW.script(), Nexmark.declarations(), Nexmark.queries().values())
                        .flatMap(Collection::stream)
                        .map(
                                statement ->
                                        statement
                                                        .sql()
                                                        .replaceFirst(
                                                                "(?s)\\ASELECT", "EXPLAIN SELECT")
                                                + ";")
                        .collect(
                                Collectors.joining("\n", "SET 'weir.mode' = '" + mode + "';\n", ""))
                        .replace("kind STRING,", "kind STRING, unread STRING,")
                        .replaceFirst(
                                "'nexmark', 'events' = '\\d+'",
                                "'filesystem', 'format' = 'json', 'path' = 'unused'");
        return Outcome.weir("run", Scripts.script(folder, script))
                .exitedWith(0)
                .out()
                .lines()
                .filter(line -> line.contains("- TableSourceScan"))
                .map(line -> line.replaceAll(".*- TableSourceScan|\\(reuse_id.*", ""))
                .toList();
    }

    @Tag("thorough")
    @Test
    void stateIsFlatAndAnswersAreSqls() throws Exception {
        TrueLifetimes.overDays(Topic.ROW, "hashmap", 1_000).requireFlatStateAndSqlsAnswers(folder);
    }

    @Tag("thorough")
    @Test
    void aFalseLifetimeFailsTheJobOrCostsOnlyTheRejects() throws Exception {
        FalseLifetime run = new FalseLifetime(Topic.MAP, "rocksdb", "auction", 2_000);
        run.requireTheErrorOrSqlsAnswer("q20", folder);
        run.requireSqlsAnswersWithoutTheRejects(List.of("q9", "q19"), folder);
    }
}
