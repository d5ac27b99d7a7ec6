package dev.weir.relations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.api.StreamSample;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StreamSampleITCase {
    /** 400 keys, each ten times. A key's records differ only in their timestamps. */
    private static final Script SCRIPT =
            new Script(
                    IntStream.range(0, 4_000)
                            .mapToObj(
                                    i ->
                                            new Script.Event(
                                                    i,
                                                    Row.of(i % 400 == 0 ? null : i % 400, 0, "x")))
                            .toList());

    @Test
    void keepsTheSameRecordsInAnyOrderAndAfterRescaling(@TempDir Path folder) throws Exception {
        Script shuffled = new Script(SCRIPT.shuffled(1).records());
        Path savepoint =
                samples(new ScriptedJob("hashmap", 2).pausing(), shuffled).runToSavepoint(folder);
        Map<String, List<String>> restored =
                samples(new ScriptedJob("hashmap", 3).from(savepoint), shuffled).run();
        assertThat(restored).isEqualTo(samples(new ScriptedJob("hashmap", 1), SCRIPT).run());
    }

    @Test
    void keepsTheFraction() throws Exception {
        Map<String, List<String>> samples = samples(new ScriptedJob("hashmap", 1), SCRIPT).run();
        assertThat(samples.get("0.0")).isEmpty();
        assertThat(samples.get("1.0")).hasSize(4_000);
        // Four standard deviations.
        assertThat(samples.get("0.1")).hasSizeBetween(324, 476);
        assertThat(samples.get("0.5")).hasSizeBetween(1_874, 2_126).containsAll(samples.get("0.1"));
        assertThat(samples.get("other seed").stream().filter(samples.get("0.5")::contains))
                .hasSizeBetween(890, 1_110);
        long keys = samples.get("keys").stream().map(line -> line.split(" ")[1]).distinct().count();
        assertThat(keys).isBetween(65L, 135L);
        assertThat(samples.get("keys")).hasSize(10 * (int) keys);
        // A sample must stay the same in later releases.
        assertThat(samples.get("0.1").subList(0, 2))
                .containsExactly("1016 +I[216, 0, x]", "1029 +I[229, 0, x]");
    }

    @Test
    void refusesWhatIsNoFraction() {
        DataStream<Row> rows = new ScriptedJob("hashmap", 1).play("rows", SCRIPT);
        for (double wrong : new double[] {-0.1, 10, Double.NaN}) {
            assertThatThrownBy(() -> StreamSample.of("s", rows, wrong, 1))
                    .hasMessageContaining("from 0 to 1");
        }
    }

    private static ScriptedJob samples(ScriptedJob job, Script script) {
        DataStream<Row> rows = job.play("rows", script);
        for (double fraction : new double[] {0, 0.1, 0.5, 1}) {
            job.collect("" + fraction, StreamSample.of("" + fraction, rows, fraction, 42));
        }
        job.collect("other seed", StreamSample.of("other", rows, 0.5, 43));
        job.collect(
                "keys",
                StreamSample.byKey("keys", rows, row -> row.getFieldAs(0), Types.INT, 0.25, 42));
        return job;
    }
}
