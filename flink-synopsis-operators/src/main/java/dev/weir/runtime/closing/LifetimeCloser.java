package dev.weir.runtime.closing;

import dev.weir.core.admission.Reason;
import dev.weir.core.closing.Lifetime;
import dev.weir.core.closing.LifetimeUse;
import dev.weir.core.closing.OpenKey;
import dev.weir.core.sliding.Arrival;
import dev.weir.core.time.Frontier;
import dev.weir.core.time.Shift;
import dev.weir.runtime.OperatorClock;
import dev.weir.runtime.guard.ClosedKeys;
import dev.weir.runtime.stamp.WallClock;
import java.time.ZoneId;
import java.util.OptionalLong;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.jspecify.annotations.Nullable;

/**
 * Closes a key once the lifetime of an id in it is over, and remembers the id.
 *
 * <p>Where rows have their own event time, the deadline counts from the earliest, so that a key
 * that never ends is noticed. The results of other operators have only a stamp, which is not before
 * the rows behind them. Each renews the deadline, so that the halves of an update are never split,
 * and no key closes here while it can still change below.
 */
final class LifetimeCloser extends KeyCloser {
    private final Lifetime shortest;
    private final boolean isAllDirect;
    private final boolean hasHorizons;
    private final boolean hasNoChildren;
    private final ClosedKeys closed;
    private final LifetimeUse use;
    private final OldLives old;
    private final @Nullable WallClock wallClock;

    /** The deadlines of the keys that an earlier release evicted, and did not remember. */
    private final Frontier forgotten;

    /** The same for the keys that are remembered. */
    private final Frontier remembered;

    LifetimeCloser(Parts parts, OperatorClock clock, AbstractStreamOperator<RowData> host)
            throws Exception {
        super(parts);
        shortest = plan.lifetimes().get(0);
        isAllDirect = plan.inputs().stream().noneMatch(input -> input.rule().isDerived());
        hasHorizons = !isAllDirect && !plan.inputs().get(0).rule().horizons().isEmpty();
        hasNoChildren = plan.lifetimes().stream().noneMatch(Lifetime::isChild);
        closed =
                new ClosedKeys(
                        host,
                        host.getOperatorStateBackend(),
                        plan.keyType(),
                        shortest.id(),
                        shortest.span());
        ZoneId zone = plan.wallClockZone();
        wallClock = zone == null ? null : new WallClock(host, zone);
        long bound = plan.earlier().bound(host);
        // A stamp is then the wall clock, if that is later.
        bound = wallClock == null ? bound : Math.max(bound, wallClock.latest());
        old = new OldLives(plan, bound, isAllDirect);
        use = new LifetimeUse(shortest.span());
        host.getMetricGroup().gauge("lifetimeUsed", use::share);
        forgotten = progress.times(0);
        remembered = progress.values(0);
        clock.restoreFormat1(forgotten, -1, plan.lateness().allowed());
        keys.migrate(forgotten, this::deadlineOf);
    }

    private long deadlineOf(RowData key, OpenKey open) {
        Lifetime lifetime = plan.lifetimeOf(key);
        if (lifetime == null || open.latest() == OpenKey.NONE || open.last() == OpenKey.ANY_TIME) {
            return NEVER;
        }
        long start = isAllDirect || open.isUndated() ? open.birth() : open.last();
        return withHorizon(key, Shift.add(start, lifetime.reach()));
    }

    @Override
    OpenKey adopt(RowData key, HeldKeys held) throws Exception {
        Lifetime lifetime = plan.lifetimeOf(key);
        if (lifetime == null) {
            OpenKey open = OpenKey.until(NEVER).storing(old.bound());
            return shortest.updatesNullKeys() ? open.pinned() : open;
        }
        OpenKey open = old.read(key, held, lifetime);
        return open.withTimes(deadlineOf(key, open), open.first(), open.last());
    }

    /** A key that holds a day in the future stays until that day has passed. */
    private long withHorizon(RowData key, long deadline) {
        return hasHorizons ? Math.max(deadline, keys.horizonOf(key)) : deadline;
    }

    @Override
    boolean admitsAsUsual(int input, long time, OpenKey known) {
        if (!hasNoChildren
                || !known.isAlive(earliestOnTime)
                || time < known.first()
                || time >= OpenKey.ANY_TIME
                || plan.earlier().isStandIn(time)) {
            return false;
        }
        Lifetime lifetime = plan.lifetimes().size() == 1 ? shortest : plan.lifetimeOf(keys.key());
        if (lifetime == null) {
            return false;
        }
        long last = Math.max(known.last(), time);
        long deadline = known.deadline();
        if (isDerived(input)) {
            use.note(time - known.first(), lifetime.reach());
            deadline = Math.max(deadline, deadlineBy(input, time, lifetime));
        } else {
            long age = (isAllDirect ? last : time) - known.first();
            if (age > lifetime.span()) {
                return false;
            }
            use.note(age, lifetime.span());
        }
        progress.sawRow(input, withLateness(time));
        if (known.renew(deadline, last)) {
            keys.update(known);
        }
        return true;
    }

    @Override
    @Nullable OpenKey admit(Arrival arrival, @Nullable OpenKey known) {
        Lifetime lifetime = plan.lifetimeOf(arrival.key());
        if (lifetime != null && arrival.time() == OpenKey.ANY_TIME) {
            return pin(arrival, known, lifetime);
        }
        if (arrival.time() < OpenKey.ANY_TIME && !isStandIn(arrival)) {
            progress.sawRow(arrival.input(), withLateness(arrival.time()));
        }
        if (lifetime == null && shortest.updatesNullKeys()) {
            return (known != null ? known : OpenKey.until(NEVER)).pinned();
        }
        return admit(arrival, known, lifetime);
    }

    private @Nullable OpenKey admit(
            Arrival arrival, @Nullable OpenKey known, @Nullable Lifetime lifetime) {
        if (lifetime == null || (known != null && known.deadline() == NEVER)) {
            return (known != null ? known : OpenKey.until(NEVER)).seeing(arrival.time());
        }
        if (known == null && arrival.time() == NEVER) {
            // Without a stamp, nothing tells when the key began.
            return isDerived(arrival)
                    ? OpenKey.until(NEVER)
                    : drop(
                            Reason.TOO_LATE,
                            arrival,
                            () -> "a row of " + nameOf(arrival) + " has NULL as its rowtime");
        }
        OpenKey open =
                known == null
                        ? open(arrival, lifetime)
                        : extend(arrival, known.bornBefore(lifetime.reach()), lifetime);
        return open != null && lifetime.isChild()
                ? counting(arrival.row(), known == null ? open.withRows(0, 0) : open, lifetime)
                : open;
    }

    /** Takes a result of a group whose id is NULL, which can take it back at any time. */
    private @Nullable OpenKey pin(Arrival arrival, @Nullable OpenKey known, Lifetime lifetime) {
        if (known != null) {
            return known.isClosedBelow(earliestOnTime)
                    ? reject(arrival, lifetime, known.birth())
                    : known.pinned();
        }
        OptionalLong birth = closed.birthOf(arrival.key());
        return birth.isPresent()
                ? reject(arrival, lifetime, birth.getAsLong())
                : OpenKey.until(NEVER).pinned();
    }

    private boolean isDerived(Arrival arrival) {
        return isDerived(arrival.input());
    }

    private boolean isDerived(int input) {
        return !isAllDirect && plan.inputs().get(input).rule().isDerived();
    }

    /** Such a time says only that the row is not later. A stamp never says more. */
    private boolean isStandIn(Arrival arrival) {
        return !isDerived(arrival) && plan.earlier().isStandIn(arrival.time());
    }

    /** Retractions can be overtaken, so the last change alone does not tell what a key holds. */
    private OpenKey counting(RowData row, OpenKey open, Lifetime lifetime) {
        int change = RowDataUtil.isAccumulateMsg(row) ? 1 : -1;
        int ownerless = ClosingPlan.hasNullIn(row, lifetime.owner()) ? change : 0;
        return plan.takesUpserts()
                ? open.withRows(change, ownerless)
                : open.withRows(open.rows() + change, open.ownerless() + ownerless);
    }

    /** A late row of a table keeps its key open until the watermark moves. */
    private long deadlineBy(int input, long time, Lifetime lifetime) {
        return isDerived(input)
                ? Shift.add(Math.max(time, earliestOnTime), lifetime.reach())
                : Math.max(Shift.add(time, lifetime.reach()), earliestOnTime);
    }

    private @Nullable OpenKey open(Arrival arrival, Lifetime lifetime) {
        long time = arrival.time();
        OptionalLong birth = closed.birthOf(arrival.key());
        if (birth.isPresent()) {
            return reject(arrival, lifetime, birth.getAsLong());
        }
        if (forgotten.hadEvicted(time)) {
            return isOnTime(time) && !hadPassed(time) ? stranded(arrival) : late(arrival);
        }
        long deadline = withHorizon(arrival.key(), deadlineBy(arrival.input(), time, lifetime));
        OpenKey open = OpenKey.until(deadline);
        return isStandIn(arrival) ? open.storing(time) : open.withTimes(deadline, time, time);
    }

    private @Nullable OpenKey extend(Arrival arrival, OpenKey open, Lifetime lifetime) {
        long time = arrival.time();
        if (open.isClosedBelow(earliestOnTime)) {
            return reject(arrival, lifetime, open.birth());
        }
        if (time == NEVER || isStandIn(arrival)) {
            return time == NEVER ? open : open.storing(time);
        }
        long first = open.isUndated() ? time : Math.min(open.first(), time);
        long last = Math.max(open.last(), time);
        if (isDerived(arrival)) {
            use.note(time - first, lifetime.reach());
            return open.withTimes(
                    Math.max(open.deadline(), deadlineBy(arrival.input(), time, lifetime)),
                    first,
                    last);
        }
        // A stamp can be later than every row.
        long age = (isAllDirect ? last : time) - first;
        use.note(age, lifetime.span());
        if (age > lifetime.span()) {
            return violation(arrival, lifetime, age);
        }
        boolean isEarliest = isAllDirect && (open.isUndated() || time < open.first());
        return open.withTimes(
                isEarliest ? deadlineBy(arrival.input(), time, lifetime) : open.deadline(),
                first,
                last);
    }

    /**
     * Takes a row of a closed key. The lifetime of a declared key has to cover the delay of late
     * rows too. A row must not fail the job again if the lifetime has been raised enough since its
     * key closed, or if it comes only because of a replay.
     */
    private @Nullable OpenKey reject(Arrival arrival, Lifetime lifetime, long birth) {
        long time = arrival.time() == OpenKey.ANY_TIME ? earliestOnTime : arrival.time();
        boolean wasEvicted = remembered.hadEvicted(time);
        boolean canBeLate = !lifetime.isDeclaredKey() && !isDerived(arrival);
        if (canBeLate && (!isOnTime(time) || (wasEvicted && hadPassed(time)))) {
            return late(arrival);
        }
        long age = (isOnTime(time) ? time : Math.max(earliestOnTime, birth)) - birth;
        boolean fitsNow =
                age <= lifetime.span() && !remembered.hadEvicted(Shift.add(birth, lifetime.span()));
        if (fitsNow || (wasEvicted && (canBeLate || progress.replaysRows()))) {
            return stranded(arrival);
        }
        use.note(age, lifetime.span());
        return violation(arrival, lifetime, Math.max(age, sinceEviction(birth)));
    }

    /** After a restore, the watermark is not yet back where it had closed the key. */
    private long sinceEviction(long birth) {
        long evicted = remembered.restoredEvicted();
        return evicted < birth ? 0 : evicted + 1 - birth;
    }

    private @Nullable OpenKey violation(Arrival arrival, Lifetime lifetime, long age) {
        // No span makes a column unique.
        boolean isSpan = lifetime.span() > 0 || lifetime.isDeclaredKey();
        String cause = causeOf(arrival);
        return violation(
                arrival,
                lifetime.option(),
                () ->
                        isSpan
                                ? cause
                                        + ". '"
                                        + ClosedKeys.enough(age)
                                        + "' would have been enough"
                                : cause);
    }

    private String causeOf(Arrival arrival) {
        if (arrival.time() == OpenKey.ANY_TIME) {
            return ", as it comes from a group whose id is NULL, which can change at any time"
                    + " unless the query filters such rows out";
        }
        return isOnTime(arrival.time()) ? "" : ", as it is behind the watermark";
    }

    @Override
    void evicted(RowData key, OpenKey open) {
        remembered.evict(open.deadline());
        if (open.rows() == 0) {
            return;
        }
        long birth = open.bornBefore(shortest.reach()).birth();
        boolean isLongDead = Shift.add(open.deadline(), shortest.reach()) < earliestOnTime;
        if (open.isUndated() || (open.isAdopted() && isLongDead)) {
            closed.addOld(key, key, birth);
        } else {
            closed.addOpen(key, birth);
        }
    }

    /** One row with a wrong update time must not close the keys that the wall clock has opened. */
    @Override
    long latestToClose() {
        return wallClock == null ? NEVER : wallClock.earliest();
    }

    @Override
    void followWatermark() {
        super.followWatermark();
        use.advanceTo(earliestOnTime);
    }

    @Override
    void save() throws Exception {
        closed.save();
    }
}
