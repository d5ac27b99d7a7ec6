package dev.weir.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.core.Verdict;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamJoinITCase {
    private static final LocalDate MONDAY = LocalDate.of(2024, 1, 1);

    /** A bid or an ask. */
    public record Quote(Integer desk, String venue, long price, LocalDate day, Instant at) {}

    private final List<Quote> bidList = quotes(1);
    private final List<Quote> askList = quotes(2);
    private final StreamExecutionEnvironment env = environment();
    private final StreamJoin join = new StreamJoin();
    private final JoinInput<Quote> bids = join.input("bids", streamOf(bidList));
    private final JoinInput<Quote> asks = join.input("asks", streamOf(askList));
    private final Field<Integer> desk = bids.intField("desk", Quote::desk);
    private final Field<Long> offered = bids.longField("price", Quote::price);
    private final Field<Long> asked = asks.longField("price", Quote::price);

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void distinctJoinReturnsEachResultOnce(int parallelism) throws Exception {
        env.setParallelism(parallelism);
        Field<Integer> selected = desk;
        JoinQuery query =
                join.where(desk.isBetween(1, 20), offered.isAtLeast(asked)).selectDistinct(desk);
        assertThat(query.verdict()).isEqualTo(Verdict.BOUNDED);
        assertThat(query.maxEntries()).contains(BigInteger.valueOf(20 + 1 + 20));

        List<Integer> expected =
                bidList.stream()
                        .filter(bid -> bid.desk() != null && bid.desk() >= 1 && bid.desk() <= 20)
                        .filter(bid -> askList.stream().anyMatch(ask -> bid.price() >= ask.price()))
                        .map(Quote::desk)
                        .distinct()
                        .toList();
        assertThat(query.run("desks", row -> row.get(selected), Types.INT).executeAndCollect(99))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void joinKeepsDuplicatesAndEveryFieldType() throws Exception {
        Field<String> venue = bids.stringField("venue", Quote::venue);
        Field<LocalDate> day = asks.dateField("day", Quote::day);
        Field<Instant> at = bids.instantField("at", Quote::at);
        Instant early = Instant.ofEpochSecond(-1, 1);
        JoinQuery query =
                join.where(
                                venue.isIn("v0", "v1"),
                                venue.isEqualTo(asks.stringField("venue", Quote::venue)),
                                day.isEqualTo(MONDAY).or(day.isNull()),
                                at.isEqualTo(early))
                        .select(venue, day, at);

        List<String> expected =
                bidList.stream()
                        .filter(bid -> bid.at().equals(early) && !bid.venue().equals("v2"))
                        .flatMap(
                                bid ->
                                        askList.stream()
                                                .filter(
                                                        ask ->
                                                                ask.venue().equals(bid.venue())
                                                                        && Objects
                                                                                .requireNonNullElse(
                                                                                        ask.day(),
                                                                                        MONDAY)
                                                                                .equals(MONDAY)))
                        .map(ask -> ask.venue() + ask.day() + early)
                        .toList();
        assertThat(
                        query.run(
                                        "pairs",
                                        row -> row.get(venue) + row.get(day) + row.get(at),
                                        Types.STRING)
                                .executeAndCollect(9_999))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void unboundedJoinIsRefusedWithTheReason() {
        JoinQuery query = join.where(desk.isBetween(1, 20), offered.isAtLeast(asked)).select(desk);
        assertThat(query.verdict()).isEqualTo(Verdict.UNBOUNDED);
        assertThat(query.maxEntries()).isEmpty();
        assertThatThrownBy(() -> query.run("pairs", row -> 1, Types.INT))
                .hasMessageContainingAll("unbounded", "asks.price and bids.price", "Theorem 4.2");
    }

    @Test
    void boundAboveTheLimitIsRefused() {
        JoinQuery query = join.maxEntries(10).where(desk.isBetween(1, 20)).select(desk);
        assertThatThrownBy(() -> query.run("pairs", row -> 1, Types.INT))
                .hasMessageContaining("21 entries, which is above its limit of 10");
    }

    @Test
    void fieldOfAnotherJoinIsRefused() {
        assertThatThrownBy(() -> new StreamJoin().where(desk.isNull()))
                .hasMessage("bids.desk is a field of another join.");
    }

    private DataStream<Quote> streamOf(List<Quote> quotes) {
        TypeInformation<Quote> type =
                Types.POJO(
                        Quote.class,
                        Map.of(
                                "desk",
                                Types.INT,
                                "venue",
                                Types.STRING,
                                "price",
                                Types.LONG,
                                "day",
                                Types.LOCAL_DATE,
                                "at",
                                Types.INSTANT));
        return env.fromData(quotes, type).rebalance().map(quote -> quote, type);
    }

    private static StreamExecutionEnvironment environment() {
        Configuration config = new Configuration();
        config.setString("pipeline.generic-types", "false");
        for (String key :
                List.of(
                        "jobmanager.bind-host",
                        "taskmanager.bind-host",
                        "taskmanager.host",
                        "rest.bind-address")) {
            config.setString(key, "127.0.0.1");
        }
        return StreamExecutionEnvironment.createLocalEnvironment(2, config);
    }

    private static List<Quote> quotes(int seed) {
        Random random = new Random(seed);
        return Stream.generate(
                        () ->
                                new Quote(
                                        random.nextInt(9) == 0 ? null : random.nextInt(30),
                                        "v" + random.nextInt(3),
                                        random.nextInt(100) + 70L * seed,
                                        random.nextInt(9) == 0
                                                ? null
                                                : MONDAY.plusDays(random.nextInt(3)),
                                        Instant.ofEpochSecond(-1, random.nextInt(3))))
                .limit(60)
                .toList();
    }
}
