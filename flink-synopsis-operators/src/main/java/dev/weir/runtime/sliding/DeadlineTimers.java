package dev.weir.runtime.sliding;

import dev.weir.core.sliding.Clocks;
import dev.weir.core.sliding.Retention.Clock;
import dev.weir.core.sliding.SlidingJoin;
import dev.weir.core.sliding.SlidingSpec;
import dev.weir.runtime.state.KeyTimers;
import dev.weir.runtime.state.KeyedPages;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;

/**
 * The timers of each side of a sliding join. They follow their own side's clock, and not the
 * combined watermark, so the operator must not pass that on to them.
 */
public final class DeadlineTimers<K> implements SlidingJoin.Timers {
    private final SlidingSpec spec;
    private final Clocks clocks;
    private final long[] steps;
    private final List<KeyTimers<K>> services = new ArrayList<>();
    private boolean areLeftOut;

    /**
     * Evicts rows of the current key whose deadline is at or below a time. True if more are left.
     */
    public interface Expiry {
        boolean expire(int side, long time);
    }

    public DeadlineTimers(
            AbstractStreamOperator<?> operator,
            SlidingSpec spec,
            Clocks clocks,
            KeyedPages<K> pages,
            Expiry expiry) {
        this.spec = spec;
        this.clocks = clocks;
        steps = new long[] {spec.expiryStep(0), spec.expiryStep(1)};
        for (int side : List.of(0, 1)) {
            KeyTimers.Target target =
                    new KeyTimers.Target() {
                        @Override
                        public void onEventTime(long time) {
                            fire(time, !usesProcessingTime(side));
                        }

                        @Override
                        public void onProcessingTime(long time) {
                            fire(time, usesProcessingTime(side));
                        }

                        @Override
                        public void expect(int[] keyHashes, int count) {
                            pages.prefetch(keyHashes, count);
                        }

                        /** A timer on the other clock is left from before a change of window. */
                        private void fire(long time, boolean isOwn) {
                            if (fireByKey()) {
                                expireAll(side, expiry);
                            } else if (isOwn) {
                                expiry.expire(side, Math.max(time, lastDue(side)));
                            }
                        }
                    };
            services.add(new KeyTimers<>(operator, "deadlines-" + side, target, pages));
        }
    }

    /** At the end of a key in batch execution, Flink ignores a timer that another one sets. */
    private static void expireAll(int side, Expiry expiry) {
        boolean hasMore = true;
        while (hasMore) {
            hasMore = expiry.expire(side, Long.MAX_VALUE);
        }
    }

    @Override
    public void move(int side, long from, long to) {
        long oldTime = endOfStep(side, from);
        long newTime = endOfStep(side, to);
        if (oldTime != newTime) {
            replace(side, oldTime, newTime);
        }
    }

    private long endOfStep(int side, long deadline) {
        long step = steps[side];
        return deadline >= Long.MAX_VALUE - step
                ? deadline
                : deadline + step - 1 - Math.floorMod(deadline, step);
    }

    private void replace(int side, long from, long to) {
        KeyTimers<K> service = services.get(side);
        boolean isProcessing = usesProcessingTime(side);
        if (from != Long.MAX_VALUE && isProcessing) {
            service.deleteInProcessingTime(from);
        } else if (from != Long.MAX_VALUE) {
            service.delete(from);
        }
        if (to != Long.MAX_VALUE && isProcessing) {
            service.setInProcessingTime(to);
        } else if (to != Long.MAX_VALUE) {
            service.set(to);
        }
    }

    /** Fires what is due, unless it is stopped first. Returns whether it has fired all. */
    public boolean catchUp(ShouldStopAdvancingFn stop) throws Exception {
        for (int side = 0; side < 2; side++) {
            if (!usesProcessingTime(side) && !services.get(side).fireUpTo(lastDue(side), stop)) {
                return false;
            }
        }
        return true;
    }

    /** Fires every timer of event time. */
    public void fireAll() throws Exception {
        for (KeyTimers<K> service : services) {
            service.fireUpTo(Long.MAX_VALUE, () -> false);
        }
    }

    /** Keeps the timers of event time out of snapshots. A restore must then set them anew. */
    public void leaveOutOfSnapshots() {
        areLeftOut = true;
        services.forEach(KeyTimers::holdAll);
    }

    /** See {@link KeyTimers#flush}. */
    public void flush() {
        if (!areLeftOut) {
            services.forEach(KeyTimers::flush);
        }
    }

    int countInMemory() {
        return services.stream().mapToInt(KeyTimers::countInMemory).sum();
    }

    /** In batch execution, Flink fires the timers itself at the end of each key. */
    public boolean fireByKey() {
        return services.get(0).fireByKey();
    }

    private boolean usesProcessingTime(int side) {
        return spec.side(side).retention().clock() == Clock.PROCESSING_TIME;
    }

    private long lastDue(int side) {
        long clock = clocks.of(side);
        return clock == Long.MIN_VALUE ? clock : clock - 1;
    }
}
