package dev.weir.core.frame;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.frame.Frame.Bound;
import dev.weir.core.frame.Frame.Unit;
import dev.weir.core.frame.FrameSpec.Call;
import dev.weir.core.frame.FrameSpec.Function;
import dev.weir.core.frame.FrameSpec.Numbers;
import dev.weir.core.tree.Page;
import dev.weir.core.tree.PageStore;
import dev.weir.core.value.OrderedDouble;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Compares one partition with aggregates that are computed anew for each row. */
class SlidingAggregateTest {
    private static final long HOUR = 3_600_000;
    private static final double[] ODD = {
        1e300,
        -1e300,
        1e-300,
        Double.MIN_VALUE,
        Double.NaN,
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY
    };
    private static final List<Call> CALLS =
            List.of(
                    new Call(Function.COUNT, Numbers.INTEGER, 0),
                    new Call(Function.SUM, Numbers.DECIMAL, 0),
                    new Call(Function.MIN, Numbers.INTEGER, 0),
                    new Call(Function.MAX, Numbers.INTEGER, 0),
                    new Call(Function.SUM, Numbers.FLOATING, 0));

    private record Input(int id, long time, Long whole, double real) {}

    @Test
    void equalsRecomputationOnRandomFrames() {
        for (int seed = 0; seed < Integer.getInteger("weir.seeds", 300); seed++) {
            Random random = new Random(seed);
            Frame frame = frameOf(random);
            Partition partition = new Partition(frame, true);
            List<Input> accepted = new ArrayList<>();
            long now = -400 * HOUR;
            for (int id = 0; id < 300; id++) {
                now += random.nextInt(40) == 0 ? 500 * HOUR : random.nextInt(6) * HOUR;
                Input input =
                        new Input(
                                id,
                                now + random.nextInt(1, 12) * HOUR,
                                random.nextInt(6) == 0
                                        ? null
                                        : random.nextInt(9) == 0
                                                ? random.nextLong()
                                                : (Long) (long) random.nextInt(20),
                                random.nextInt(60) == 0
                                        ? ODD[random.nextInt(ODD.length)]
                                        : random.nextGaussian());
                assertThat(partition.arrive(input)).isTrue();
                accepted.add(input);
                if (random.nextInt(4) == 0) {
                    partition.advance(now);
                }
            }
            partition.advance(SlidingAggregate.NEVER);

            accepted.sort(Comparator.comparingLong(Input::time));
            for (int row = 0; row < accepted.size(); row++) {
                assertThat(partition.results.get(accepted.get(row).id()))
                        .as("seed %s, row %s, %s", seed, row, frame)
                        .isEqualTo(recompute(frame, accepted, row));
            }
            assertThat(partition.hold).isEqualTo(SlidingAggregate.NEVER);
            if (frame.expires()) {
                assertThat(partition.pages).as("seed %s", seed).isEmpty();
                assertThat(partition.aggregate.rowsAdded()).isZero();
            } else if (frame.countsRows()) {
                assertThat(partition.aggregate.rowsAdded()).isBetween(0L, frame.reach() + 1);
            }
        }
    }

    @Test
    void aHotPartitionCatchesUpOverManyTimers() {
        for (Frame frame :
                List.of(
                        new Frame(true, new Bound(-3, Unit.ROWS), new Bound(2, Unit.ROWS)),
                        new Frame(false, new Bound(-2, Unit.MILLIS), new Bound(0, Unit.MILLIS)),
                        new Frame(
                                false, new Bound(900, Unit.MILLIS), new Bound(901, Unit.MILLIS)))) {
            Partition partition = new Partition(frame, true);
            List<Input> inputs =
                    IntStream.range(0, 3_000).mapToObj(id -> new Input(id, id / 7, 1L, 0)).toList();
            inputs.forEach(partition::arrive);
            while (partition.wakes.pollFirst() != null) {
                long before = partition.results.size();
                partition.aggregate.advance(2_000);
                assertThat(partition.results.size() - before)
                        .isLessThanOrEqualTo(SlidingAggregate.ROWS_PER_TIMER);
            }
            for (int row = 0; row < inputs.size() - 2; row++) {
                assertThat(partition.results.get(row)).isEqualTo(recompute(frame, inputs, row));
            }
        }
    }

    @Test
    void pageAccessesDoNotGrowWithTheFrame() {
        assertThat(accessesForFrameOf(10_000)).isLessThanOrEqualTo(accessesForFrameOf(100));
    }

    @Test
    void rowIsLateOnlyIfItsPartitionHasPassedIt() {
        Partition partition =
                new Partition(
                        new Frame(false, new Bound(-100, Unit.MILLIS), new Bound(5, Unit.MILLIS)),
                        true);
        partition.arrive(new Input(0, 10, 1L, 0));
        partition.advance(40);

        assertThat(partition.arrive(new Input(1, 10, 1L, 0))).isFalse();
        assertThat(partition.arrive(new Input(2, 15, 1L, 0)))
                .as("in a frame that has its result")
                .isFalse();
        assertThat(partition.arrive(new Input(3, 16, 1L, 0))).isTrue();
        partition.advance(41);
        assertThat(partition.results.get(3).getLong(0)).isEqualTo(2);
    }

    @Test
    void processingTimeTakesTheRowsOfOneMillisecondAsPeers() {
        Partition partition =
                new Partition(
                        new Frame(false, new Bound(-10, Unit.MILLIS), new Bound(0, Unit.MILLIS)),
                        false);
        long[] times = {100, 100, 110, 111, 105};
        for (int id = 0; id < times.length; id++) {
            partition.advance(times[id] - 1);
            partition.arrive(new Input(id, times[id], 1L, 0));
        }
        partition.advance(200);

        // The last row came after the clock was set back.
        assertThat(partition.results.values())
                .extracting(result -> result.getLong(0))
                .containsExactly(2L, 2L, 3L, 3L, 3L);
        assertThat(partition.pages).isEmpty();
    }

    private static long accessesForFrameOf(int rows) {
        Partition partition =
                new Partition(
                        new Frame(true, new Bound(-rows, Unit.ROWS), new Bound(0, Unit.ROWS)),
                        true);
        for (int id = 0; id < 30_000; id++) {
            partition.arrive(new Input(id, id, (long) -id, id));
            partition.advance(id);
        }
        return partition.accesses;
    }

    private static Frame frameOf(Random random) {
        Unit unit = List.of(Unit.ROWS, Unit.MILLIS, Unit.MONTHS).get(random.nextInt(3));
        int limit = unit == Unit.MONTHS ? 2 : 40;
        long step = unit == Unit.MILLIS ? HOUR : 1;
        Bound lower = new Bound(random.nextInt(-limit, limit / 2 + 1) * step, unit);
        Bound upper =
                new Bound(
                        random.nextInt(3) == 0 ? 0 : random.nextInt(-limit / 2, limit) * step,
                        unit);
        return new Frame(
                unit == Unit.ROWS,
                unit != Unit.MONTHS && random.nextInt(6) == 0
                        ? new Bound(0, Unit.UNBOUNDED)
                        : lower,
                upper);
    }

    private static Tuple recompute(Frame frame, List<Input> sorted, int row) {
        long own = frame.countsRows() ? row : sorted.get(row).time();
        long lower = shifted(own, frame.lower());
        long upper = shifted(own, frame.upper());
        List<Input> inFrame =
                IntStream.range(0, sorted.size())
                        .filter(
                                other -> {
                                    long place =
                                            frame.countsRows() ? other : sorted.get(other).time();
                                    return place >= lower && place <= upper;
                                })
                        .mapToObj(sorted::get)
                        .toList();
        List<BigInteger> wholes =
                inFrame.stream()
                        .map(Input::whole)
                        .filter(Objects::nonNull)
                        .map(BigInteger::valueOf)
                        .toList();
        Tuple expected = Tuple.of(wholes.size(), 0, 0, 0, 0);
        expected.set(1, wholes.stream().reduce(BigInteger::add).map(Value::of).orElse(Value.NULL));
        expected.set(2, wholes.stream().reduce(BigInteger::min).map(Value::of).orElse(Value.NULL));
        expected.set(3, wholes.stream().reduce(BigInteger::max).map(Value::of).orElse(Value.NULL));
        expected.set(
                4,
                inFrame.isEmpty() ? Value.NULL : Value.of(OrderedDouble.encode(exactSum(inFrame))));
        return expected;
    }

    private static double exactSum(List<Input> inputs) {
        double odd =
                inputs.stream()
                        .map(Input::real)
                        .filter(real -> !Double.isFinite(real))
                        .reduce(0.0, Double::sum);
        return odd != 0
                ? odd
                : inputs.stream()
                        .map(input -> new BigDecimal(input.real()))
                        .reduce(BigDecimal.ZERO, BigDecimal::add)
                        .doubleValue();
    }

    private static long shifted(long place, Bound bound) {
        return switch (bound.unit()) {
            case UNBOUNDED -> Long.MIN_VALUE;
            case MONTHS ->
                    Instant.ofEpochMilli(place)
                            .atOffset(ZoneOffset.UTC)
                            .plusMonths(bound.amount())
                            .toInstant()
                            .toEpochMilli();
            default -> place + bound.amount();
        };
    }

    /** The store and the timers of one key. */
    private static final class Partition implements PageStore, SlidingAggregate.Host {
        final Map<Long, Page> pages = new HashMap<>();
        final Map<Integer, Tuple> results = new TreeMap<>();
        final SlidingAggregate aggregate;
        private final TreeSet<Long> wakes = new TreeSet<>();
        private final TreeSet<Long> expiries = new TreeSet<>();
        long hold = SlidingAggregate.NEVER;
        long accesses;

        Partition(Frame frame, boolean usesEventTime) {
            aggregate =
                    new SlidingAggregate(new FrameSpec(frame, usesEventTime, CALLS), this, this);
        }

        boolean arrive(Input input) {
            Tuple row =
                    Tuple.of(
                            input.time(),
                            input.time() - 1,
                            0,
                            0,
                            0,
                            0,
                            OrderedDouble.encode(input.real()),
                            input.id());
            for (int call = 0; call < 4; call++) {
                row.set(
                        SlidingAggregate.ARGUMENTS + call,
                        input.whole() == null ? Value.NULL : Value.of(input.whole()));
            }
            return aggregate.arrive(row);
        }

        void advance(long time) {
            if (time == SlidingAggregate.NEVER || (!wakes.isEmpty() && wakes.first() <= time)) {
                wakes.headSet(time, true).clear();
                aggregate.advance(time);
            }
            while (!expiries.isEmpty() && expiries.first() <= time) {
                aggregate.expire(expiries.pollFirst(), time);
            }
        }

        @Override
        public Page read(long id) {
            accesses++;
            return pages.get(id);
        }

        @Override
        public void write(long id, Page page) {
            accesses++;
            pages.compute(id, (same, old) -> page);
        }

        @Override
        public void emit(Tuple row, Tuple itsResults) {
            assertThat(results.put((int) row.getLong(row.size() - 1), itsResults)).isNull();
        }

        @Override
        public void wakeAt(long time) {
            wakes.add(time);
        }

        @Override
        public void expireAt(long time) {
            expiries.add(time);
        }

        @Override
        public void moveHold(long from, long to) {
            assertThat(from).isEqualTo(hold);
            hold = to;
        }
    }
}
