package dev.weir.api;

import static dev.weir.api.NestedLoops.DISORDER;
import static dev.weir.api.NestedLoops.apart;
import static dev.weir.api.NestedLoops.differ;
import static dev.weir.api.NestedLoops.events;
import static dev.weir.api.NestedLoops.label;
import static dev.weir.api.NestedLoops.loops;
import static dev.weir.api.NestedLoops.pairs;
import static dev.weir.api.NestedLoops.sameKey;
import static dev.weir.api.NestedLoops.sorted;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.api.NestedLoops.Event;
import dev.weir.api.NestedLoops.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichJoinFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sliding joins against nested loops. */
class SlidingStreamJoinITCase {
    @RegisterExtension
    static final MiniClusterExtension CLUSTER =
            new MiniClusterExtension(
                    new MiniClusterResourceConfiguration.Builder()
                            .setConfiguration(loopback())
                            .setNumberSlotsPerTaskManager(3)
                            .build());

    /** The left input of the manual's example. */
    public record Order(long id, long time) {}

    /** The right input of the manual's example. */
    public record Shipment(long order, String carrier, long time) {}

    private final List<Event> lefts = events("l", 1);
    private final List<Event> rights = events("r", 2);
    private StreamExecutionEnvironment env;

    /**
     * At first some records are right at their watermark, which Flink takes to be late. Only a
     * window of event time makes up for that, so tests of other windows add a millisecond.
     */
    private long disorder = DISORDER;

    @BeforeEach
    void createEnvironment() {
        Configuration config = loopback();
        config.setString("pipeline.generic-types", "false");
        config.setString("pipeline.auto-watermark-interval", "0 ms");
        // Sending records at once lets the inputs, and so their watermarks, interleave.
        config.setString("execution.buffer-timeout.interval", "1 ms");
        env = StreamExecutionEnvironment.getExecutionEnvironment(config).setParallelism(3);
    }

    @Test
    void theManualsExampleRuns() throws Exception {
        DataStream<Order> orders =
                env.fromData(new Order(1, 0), new Order(2, 0), new Order(3, 0))
                        .assignTimestampsAndWatermarks(
                                WatermarkStrategy.<Order>forMonotonousTimestamps()
                                        .withTimestampAssigner((order, t) -> order.time()));
        DataStream<Shipment> shipments =
                env.fromData(new Shipment(1, "rail", 7_200_000), new Shipment(2, "air", 7_200_001))
                        .assignTimestampsAndWatermarks(
                                WatermarkStrategy.<Shipment>forMonotonousTimestamps()
                                        .withTimestampAssigner((shipment, t) -> shipment.time()));

        DataStream<String> outcomes =
                SlidingStreamJoin.of("shipped-in-time", orders, shipments)
                        .on(Order::id, Shipment::order, Types.LONG)
                        .between(Duration.ZERO, Duration.ofHours(2))
                        .leftOuter(
                                (order, sent) ->
                                        order.id() + (sent == null ? " overdue" : " shipped"),
                                Types.STRING);

        assertThat(run(outcomes))
                .containsExactlyInAnyOrder("1 shipped@7200000", "2 overdue@0", "3 overdue@0");
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void everyKindEqualsNestedLoopsAndNoResultIsLate(Kind kind) throws Exception {
        watch("keys", finish(kind, keyed("keys").between(ofMillis(-15), ofMillis(40))));
        watch(
                "all",
                finish(
                        kind,
                        keyed("all")
                                .between(ofMillis(-90), ofMillis(-5))
                                .band(Event::value, Event::value, -20, 10)
                                .where((l, r) -> (l.time() + r.time()) % 3 != 0)));
        watch(
                "band",
                finish(
                        kind,
                        join("band").within(ofMillis(50)).band(Event::value, Event::value, 0, 1)));
        watch(
                "less",
                finish(
                        kind,
                        keyed("less").within(ofMillis(20)).lessThan(Event::value, Event::value)));
        JobExecutionResult job = env.execute();

        assertResults(job, "keys", kind, (l, r) -> sameKey(l, r) && apart(l, r, -15, 40));
        assertResults(
                job,
                "all",
                kind,
                (l, r) ->
                        sameKey(l, r)
                                && apart(l, r, -90, -5)
                                && differ(l, r, -20, 10)
                                && (l.time() + r.time()) % 3 != 0);
        assertResults(job, "band", kind, (l, r) -> apart(l, r, -50, 50) && differ(l, r, 0, 1));
        assertResults(
                job,
                "less",
                kind,
                (l, r) -> sameKey(l, r) && apart(l, r, -20, 20) && differ(l, r, 1, 100));
    }

    /** Flink then sorts the inputs, and gives the join one key after another. */
    @Test
    void batchExecutionGivesTheSameResults() throws Exception {
        env.setRuntimeMode(RuntimeExecutionMode.BATCH).setParallelism(1);
        List<Kind> kinds = List.of(Kind.INNER, Kind.FULL, Kind.ANTI);
        for (Kind kind : kinds) {
            watch(
                    kind.name(),
                    finish(kind, keyed(kind.name()).between(ofMillis(-15), ofMillis(40))));
        }
        JobExecutionResult job = env.execute();

        for (Kind kind : kinds) {
            assertResults(job, kind.name(), kind, (l, r) -> sameKey(l, r) && apart(l, r, -15, 40));
        }
    }

    @Test
    void everyPartOfAKeyMustBeEqualAndNotNull() throws Exception {
        watch(
                "two",
                finish(
                        Kind.FULL,
                        keyed("two")
                                .on(Event::value, Event::value, Types.LONG)
                                .within(ofMillis(900))));

        assertResults(
                env.execute(),
                "two",
                Kind.FULL,
                (l, r) -> sameKey(l, r) && differ(l, r, 0, 0) && apart(l, r, -900, 900));
    }

    @Test
    void bandsAreExactAtTheEdgesOfTheirTypes() throws Exception {
        List<Long> longs = List.of(Long.MIN_VALUE, Long.MIN_VALUE + 1, -1L, 0L, Long.MAX_VALUE);
        List<Double> doubles = new ArrayList<>(List.of(-0.0, 1e-20, -1e-20, 1e300, Double.NaN));
        doubles.addAll(List.of(Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY));
        IntStream.range(-9, 9).forEach(tenths -> doubles.add(tenths / 10.0));
        watch(
                "longs",
                SlidingStreamJoin.of("longs", env.fromData(longs), env.fromData(longs))
                        .greaterThan(l -> l, r -> r)
                        .lastRows(99)
                        .inner((l, r) -> l + " " + r, Types.STRING));
        List<Double> uppers = List.of(0.0, 0.3, Double.POSITIVE_INFINITY);
        for (double upper : uppers) {
            watch(
                    "to " + upper,
                    SlidingStreamJoin.of(
                                    "to " + upper, env.fromData(doubles), env.fromData(doubles))
                            .doubleBand(l -> l, r -> r, -0.1, upper)
                            .lastRows(99)
                            .inner((l, r) -> l + " " + r, Types.STRING));
        }
        JobExecutionResult job = env.execute();

        assertThat(unstamped(job, "longs"))
                .containsExactlyInAnyOrderElementsOf(pairs(longs, (l, r) -> l > r));
        for (double upper : uppers) {
            assertThat(unstamped(job, "to " + upper))
                    .containsExactlyInAnyOrderElementsOf(
                            pairs(doubles, (l, r) -> -0.1 <= r - l && r - l <= upper));
        }
    }

    @Test
    void resultsChainIntoAnotherJoin() throws Exception {
        List<Event> thirds = events("t", 3);
        DataStream<Event> first =
                keyed("first")
                        .between(ofMillis(0), ofMillis(60))
                        .leftOuter(SlidingStreamJoinITCase::merge, TypeInformation.of(Event.class));
        DataStream<String> second =
                finish(
                        Kind.FULL,
                        SlidingStreamJoin.of("second", first, stream(thirds, DISORDER))
                                .on(Event::key, Event::key, Types.STRING)
                                .within(ofMillis(10)));

        List<Event> merged = new ArrayList<>();
        for (Event l : lefts) {
            List<Event> partners =
                    rights.stream().filter(r -> sameKey(l, r) && apart(l, r, 0, 60)).toList();
            partners.forEach(r -> merged.add(merge(l, r)));
            if (partners.isEmpty()) {
                merged.add(l);
            }
        }
        assertThat(sorted(run(second)))
                .isEqualTo(
                        loops(
                                Kind.FULL,
                                merged,
                                thirds,
                                (l, r) -> sameKey(l, r) && apart(l, r, -10, 10)));
    }

    @Test
    void aCapLosesResultsButInventsNone() throws Exception {
        for (Shedding policy : Shedding.values()) {
            watch(
                    policy.name(),
                    finish(
                            Kind.INNER,
                            keyed(policy.name()).within(ofMillis(500)).maxRows(30, policy)));
        }
        watch("roomy", finish(Kind.INNER, keyed("roomy").within(ofMillis(500)).maxRows(9_000)));
        JobExecutionResult job = env.execute();

        BiPredicate<Event, Event> on = (l, r) -> sameKey(l, r) && apart(l, r, -500, 500);
        Set<String> all = new HashSet<>(loops(Kind.INNER, lefts, rights, on));
        for (Shedding policy : Shedding.values()) {
            List<String> results = job.getAccumulatorResult(policy.name());
            assertThat(results).doesNotHaveDuplicates().hasSizeLessThan(all.size());
            assertThat(results).allMatch(all::contains);
            assertThat(job.<Long>getAccumulatorResult("weir/" + policy + "/rows shed"))
                    .isPositive();
        }
        assertResults(job, "roomy", Kind.INNER, on);
        // Pairs outside the window are not part of the query, so they are no loss.
        assertThat(job.<Double>getAccumulatorResult("weir/roomy/results returned"))
                .isPositive()
                .isEqualTo(job.<Double>getAccumulatorResult("weir/roomy/results in all"));
    }

    @Test
    void windowsThatHoldEveryRecordLoseNothing() throws Exception {
        disorder++;
        watch("rows", finish(Kind.INNER, keyed("rows").lastRows(lefts.size())));
        watch("per key", finish(Kind.INNER, keyed("per key").lastRowsPerKey(lefts.size())));
        watch("clock", finish(Kind.INNER, keyed("clock").withinProcessingTime(Duration.ofDays(1))));
        JobExecutionResult job = env.execute();

        for (String name : List.of("rows", "per key", "clock")) {
            assertResults(job, name, Kind.INNER, NestedLoops::sameKey);
        }
    }

    /** Whichever order the inputs interleave in, each arrival meets one record at most. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWindowOfOneRowGivesEachArrivalOnePartner(boolean perKey) throws Exception {
        disorder++;
        SlidingStreamJoin<Event, Event> join =
                perKey ? keyed("last").lastRowsPerKey(1) : join("last").lastRows(1);

        List<String> results = run(finish(Kind.INNER, join));

        Set<String> all =
                new HashSet<>(loops(Kind.INNER, lefts, rights, (l, r) -> !perKey || sameKey(l, r)));
        assertThat(results)
                .isNotEmpty()
                .doesNotHaveDuplicates()
                .hasSizeLessThan(lefts.size() + rights.size())
                .allMatch(all::contains);
    }

    @Test
    void aLateRecordFailsTheJobUnlessToldOtherwise() {
        assertThatThrownBy(() -> run(withLateRecord("late", join -> join)))
                .rootCause()
                .hasMessageContainingAll("late", "the left timestamp", "allowedLateness");
    }

    @Test
    void aLateRecordIsDroppedKeptOrAllowed() throws Exception {
        watch("drop", withLateRecord("drop", join -> join.lateRecords(LateRecords.DROP)));
        watch("keep", withLateRecord("keep", join -> join.lateRecords(LateRecords.KEEP)));
        watch("allow", withLateRecord("allow", join -> join.allowedLateness(ofMillis(100))));
        JobExecutionResult job = env.execute();

        assertThat(job.<List<String>>getAccumulatorResult("drop")).containsExactly("a@100");
        assertThat(job.<List<String>>getAccumulatorResult("allow"))
                .containsExactlyInAnyOrder("a@100", "b@0");
        assertThat(unstamped(job, "keep")).containsExactlyInAnyOrder("a", "b");
        assertThat(List.of("drop", "keep", "allow"))
                .map(name -> job.<Long>getAccumulatorResult("weir/" + name + "/rows late"))
                .containsExactly(1L, 1L, 0L);
    }

    @Test
    void eventTimeNeedsTimestamps() {
        DataStream<String> results =
                SlidingStreamJoin.of("bare", env.fromData("a"), stream(rights, DISORDER))
                        .within(ofMillis(1))
                        .semi();

        assertThatThrownBy(() -> run(results))
                .rootCause()
                .hasMessageContainingAll("left input of bare", "assignTimestampsAndWatermarks");
    }

    @Test
    void aRichFunctionIsOpened() throws Exception {
        DataStream<String> results =
                SlidingStreamJoin.of("rich", env.fromData("a"), env.fromData("b"))
                        .lastRows(1)
                        .inner(new NamesItsTask(), Types.STRING);

        assertThat(run(results)).singleElement().asString().startsWith("ab in rich");
    }

    private static final class NamesItsTask extends RichJoinFunction<String, String, String> {
        private static final long serialVersionUID = 1L;
        private String task = "";

        @Override
        public void open(OpenContext context) {
            task = getRuntimeContext().getTaskInfo().getTaskName();
        }

        @Override
        public String join(String left, String right) {
            return left + right + " in " + task;
        }
    }

    private DataStream<String> withLateRecord(
            String name, UnaryOperator<SlidingStreamJoin<Event, Event>> handling) {
        List<Event> unordered = List.of(new Event("a", 100, "k", 0L), new Event("b", 0, "k", 0L));
        DataStream<Event> other = stream(List.of(new Event("c", 50, "k", 0L)), 0);
        return finish(
                Kind.ANTI,
                handling.apply(
                        SlidingStreamJoin.of(name, stream(unordered, 0), other)
                                .within(ofMillis(1))));
    }

    private SlidingStreamJoin<Event, Event> join(String name) {
        return SlidingStreamJoin.of(name, stream(lefts, disorder), stream(rights, disorder));
    }

    private SlidingStreamJoin<Event, Event> keyed(String name) {
        return join(name).on(Event::key, Event::key, Types.STRING);
    }

    private static DataStream<String> finish(Kind kind, SlidingStreamJoin<Event, Event> join) {
        return switch (kind) {
            case INNER -> join.inner(NestedLoops::label, Types.STRING);
            case LEFT -> join.leftOuter(NestedLoops::label, Types.STRING);
            case RIGHT -> join.rightOuter(NestedLoops::label, Types.STRING);
            case FULL -> join.fullOuter(NestedLoops::label, Types.STRING);
            case SEMI -> idsOf(join.semi());
            case ANTI -> idsOf(join.anti());
        };
    }

    private static DataStream<String> idsOf(SingleOutputStreamOperator<Event> events) {
        return events.map(Event::id).setParallelism(events.getParallelism());
    }

    private static Event merge(Event left, Event right) {
        return right == null
                ? left
                : new Event(
                        label(left, right), Math.max(left.time(), right.time()), left.key(), 0L);
    }

    private void assertResults(
            JobExecutionResult job, String name, Kind kind, BiPredicate<Event, Event> on) {
        assertThat(sorted(job.getAccumulatorResult(name)))
                .as(name)
                .isNotEmpty()
                .isEqualTo(loops(kind, lefts, rights, on));
    }

    private DataStream<Event> stream(List<Event> events, long disorder) {
        return env.fromData(events, TypeInformation.of(Event.class))
                .assignTimestampsAndWatermarks(
                        WatermarkStrategy.<Event>forGenerator(context -> new EachRecord(disorder))
                                .withTimestampAssigner((event, t) -> event.time()));
    }

    private record EachRecord(long disorder) implements WatermarkGenerator<Event> {
        @Override
        public void onEvent(Event event, long time, WatermarkOutput output) {
            output.emitWatermark(new Watermark(time - disorder));
        }

        @Override
        public void onPeriodicEmit(WatermarkOutput output) {}
    }

    private List<String> run(DataStream<String> results) throws Exception {
        watch("results", results);
        return env.execute().getAccumulatorResult("results");
    }

    /** Collects each result in an accumulator, with its timestamp and a mark if it is late. */
    private static void watch(String name, DataStream<String> results) {
        results.process(new Watch(name)).setParallelism(results.getParallelism());
    }

    private static final class Watch extends ProcessFunction<String, String> {
        private static final long serialVersionUID = 1L;
        private final String name;
        private final ListAccumulator<String> seen = new ListAccumulator<>();

        Watch(String name) {
            this.name = name;
        }

        @Override
        public void open(OpenContext context) {
            getRuntimeContext().addAccumulator(name, seen);
        }

        @Override
        public void processElement(String result, Context context, Collector<String> out) {
            boolean isLate = context.timestamp() <= context.timerService().currentWatermark();
            seen.add(result + "@" + context.timestamp() + (isLate ? " late" : ""));
        }
    }

    private static List<String> unstamped(JobExecutionResult job, String name) {
        return job.<List<String>>getAccumulatorResult(name).stream()
                .map(result -> result.substring(0, result.indexOf('@')))
                .toList();
    }

    private static Configuration loopback() {
        Configuration config = new Configuration();
        for (String key :
                List.of(
                        "jobmanager.bind-host",
                        "taskmanager.bind-host",
                        "taskmanager.host",
                        "rest.bind-address")) {
            config.setString(key, "127.0.0.1");
        }
        return config;
    }
}
