package dev.weir.runtime.table;

import java.time.Duration;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.table.runtime.operators.bundle.trigger.BundleTrigger;
import org.apache.flink.table.runtime.operators.bundle.trigger.BundleTriggerCallback;
import org.apache.flink.table.runtime.operators.bundle.trigger.CoBundleTrigger;

/** Triggers for Flink's mini-batch operators that also end a bundle by the wall clock. */
public final class TimedBundles {
    private TimedBundles() {}

    public static <T> BundleTrigger<T> every(Duration period, BundleTrigger<T> trigger) {
        return trigger instanceof OneInput<T> timed
                ? new OneInput<>(timed.trigger, Math.min(timed.millis, period.toMillis()))
                : new OneInput<>(trigger, period.toMillis());
    }

    public static <L, R> CoBundleTrigger<L, R> every(
            Duration period, CoBundleTrigger<L, R> trigger) {
        return trigger instanceof TwoInputs<L, R> timed
                ? new TwoInputs<>(timed.trigger, Math.min(timed.millis, period.toMillis()))
                : new TwoInputs<>(trigger, period.toMillis());
    }

    /** Each of Flink's operators is its own callback, and registers when it opens. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task fails if the callback throws.
    private static void startTimer(BundleTriggerCallback operator, long millis) {
        long period = Math.max(1, millis);
        ((AbstractStreamOperator<?>) operator)
                .getProcessingTimeService()
                .scheduleWithFixedDelay(time -> operator.finishBundle(), period, period);
    }

    private record OneInput<T>(BundleTrigger<T> trigger, long millis) implements BundleTrigger<T> {
        @Override
        public void registerCallback(BundleTriggerCallback operator) {
            trigger.registerCallback(operator);
            startTimer(operator, millis);
        }

        @Override
        public void onElement(T element) throws Exception {
            trigger.onElement(element);
        }

        @Override
        public void reset() {
            trigger.reset();
        }

        @Override
        public String explain() {
            return trigger.explain() + ", and every " + millis + " ms";
        }
    }

    private record TwoInputs<L, R>(CoBundleTrigger<L, R> trigger, long millis)
            implements CoBundleTrigger<L, R> {
        @Override
        public void registerCallback(BundleTriggerCallback operator) {
            trigger.registerCallback(operator);
            startTimer(operator, millis);
        }

        @Override
        public void onElement1(L element) throws Exception {
            trigger.onElement1(element);
        }

        @Override
        public void onElement2(R element) throws Exception {
            trigger.onElement2(element);
        }

        @Override
        public void reset() {
            trigger.reset();
        }

        @Override
        public String explain() {
            return trigger.explain() + ", and every " + millis + " ms";
        }
    }
}
