package dev.weir.runtime.cache;

import dev.weir.core.closing.OpenKey;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.operators.InternalTimeServiceManager.ShouldStopAdvancingFn;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The records of the keys that the backend has state of, packed in pages. A record here takes a
 * twentieth of the memory of a cached key, so its page is mostly at hand. It tells that a key is
 * new without a read, and it is the key's deadline too: a key needs neither an entry nor a timer of
 * its own in the backend.
 */
final class StoredRecords {
    private final PageStorage storage;
    private final CacheBudget budget;
    private final RowDataSerializer rows;
    private final RecordCursor cursor;
    private final VarintBuffer copies = new VarintBuffer();
    private final @Nullable GroupPages[] byKeyGroup;
    private final List<GroupPages> groups = new ArrayList<>();

    /** Its pages keep their numbers while it is visited. */
    private @Nullable GroupPages visited;

    /** The cursor's key. One that closes is written just after it was read. */
    private @Nullable CachedKey sought;

    /** No deadline is below this. */
    private long earliest = CachedKey.NEVER;

    /** The next pages that have keys to close. */
    private final int[] ahead = new int[16];

    /** Keeps the compiler from dropping loads that only fill the processor's cache. */
    @SuppressWarnings("UnusedVariable")
    private int touched;

    private long bytes;
    private long cachedBytes;
    private int hand;
    private boolean isDirty;

    StoredRecords(Backend backend, PageStorage storage, CacheBudget budget) {
        this.storage = storage;
        this.budget = budget;
        rows = (RowDataSerializer) backend.keyed().getKeySerializer().duplicate();
        cursor = new RecordCursor(rows.getArity());
        byKeyGroup = new GroupPages[backend.keyGroups()];
        Map<RowData, Integer> counts = new HashMap<>();
        storage.list((home, page) -> counts.merge(home, page + 1, Math::max));
        counts.forEach(this::restore);
    }

    private void restore(RowData home, int count) {
        int keyGroup = KeyGroupRangeAssignment.assignToKeyGroup(home, byKeyGroup.length);
        GroupPages group = add(keyGroup, home, count);
        for (int id = 0; id < count; id++) {
            group.survey(id);
        }
        earliest = Math.min(earliest, group.earliestOfAll);
    }

    private GroupPages add(int keyGroup, RowData home, int count) {
        GroupPages group = new GroupPages(home, count, storage, cursor);
        byKeyGroup[keyGroup] = group;
        groups.add(group);
        account(group, 1);
        return group;
    }

    long bytes() {
        return bytes;
    }

    /** Gives a key what is stored of it. */
    void read(CachedKey key) {
        GroupPages group = byKeyGroup[key.keyGroup];
        if (group == null || group.isEmpty()) {
            return;
        }
        account(group, -1);
        lookFor(key);
        if (cursor.find(group.page(group.idOf(key.pageHash)))) {
            Tuple saved = cursor.record();
            key.isStray = saved.size() == 0;
            key.record = key.isStray ? null : OpenKey.of(saved);
            key.storedFor = cursor.due();
            key.traces = cursor.traces();
            cursor.giveCopiesTo(key);
            key.isRecordStored = true;
        }
        settle(group);
    }

    @SuppressWarnings("ReferenceEquality")
    private void lookFor(CachedKey key) {
        if (key != sought) {
            sought = key;
            key.pageHash = cursor.lookFor(rows.toBinaryRow(key.key));
        }
    }

    /** Fetches from memory what a write of a key will need. The result means nothing. */
    long touch(CachedKey key) {
        GroupPages group = byKeyGroup[key.keyGroup];
        return key.touch() + (group == null ? 0 : group.touch(key.pageHash));
    }

    /** Stores or deletes a key's record. That of a stray key has no cells. */
    void write(CachedKey key) {
        copies.at = 0;
        writeWithCopies(key);
    }

    /** The same, if need be, for a key that leaves, and has slots for so many states of bytes. */
    void writeAtExit(CachedKey key, int states) {
        copies.at = 0;
        if (key.record != null && bytes < budget.forCopies()) {
            ValueCopies.write(key, states, copies);
        }
        if (key.isRecordDirty || copies.at > 0) {
            writeWithCopies(key);
        }
    }

    private void writeWithCopies(CachedKey key) {
        key.isRecordDirty = false;
        boolean isNeeded = key.record != null || (key.isStray && storage != PageStorage.NONE);
        if (!isNeeded && !key.isRecordStored) {
            return;
        }
        GroupPages known = byKeyGroup[key.keyGroup];
        GroupPages group = known != null ? known : add(key.keyGroup, key.key, 0);
        account(group, -1);
        lookFor(key);
        int id = group.idOf(key.pageHash);
        cursor.find(group.page(id));
        long due = key.due();
        Tuple saved = key.record == null ? Tuple.EMPTY : key.record.saved();
        byte[] changed = isNeeded ? cursor.with(due, saved, key.traces, copies) : cursor.withGap(0);
        group.change(id, changed, copies.at);
        group.noteDeadline(id, due);
        earliest = Math.min(earliest, due);
        key.storedFor = due;
        key.isRecordStored = isNeeded;
        key.mayBeStored = true;
        isDirty = true;
        settle(group);
    }

    /**
     * Shows the keys whose stored deadlines are below a point, until it is stopped. The target must
     * write the record of each. Returns whether it has shown all.
     */
    boolean showBelow(
            long point, ShouldStopAdvancingFn stop, ThrowingConsumer<RowData, Exception> target)
            throws Exception {
        if (earliest >= point) {
            return true;
        }
        boolean isStopped = false;
        for (int i = 0; i < groups.size() && !isStopped; i++) {
            GroupPages group = groups.get(i);
            isStopped = group.earliestOfAll < point && !showBelow(group, point, stop, target);
        }
        earliest = CachedKey.NEVER;
        for (GroupPages group : groups) {
            earliest = Math.min(earliest, group.earliestOfAll);
        }
        return !isStopped;
    }

    private boolean showBelow(
            GroupPages group,
            long point,
            ShouldStopAdvancingFn stop,
            ThrowingConsumer<RowData, Exception> target)
            throws Exception {
        visited = group;
        group.earliestOfAll = CachedKey.NEVER;
        boolean isStopped = false;
        int id = group.nextBelow(0, point);
        while (id < group.count() && !isStopped) {
            int many = 0;
            for (; many < ahead.length && id < group.count(); id = group.nextBelow(id + 1, point)) {
                ahead[many++] = id;
            }
            touched += group.touch(ahead, many);
            for (int i = 0; i < many; i++) {
                if (isStopped) {
                    id = ahead[i];
                    break;
                }
                for (RowData key : take(group, ahead[i], due -> due < point)) {
                    target.accept(key);
                    isStopped |= stop.test();
                }
            }
        }
        // No deadline is below this, so it only notes those of the pages that are left.
        group.nextBelow(id, Long.MIN_VALUE);
        leave(group);
        return !isStopped;
    }

    /** Shows every key. The target must write the record of each. */
    void showAll(ThrowingConsumer<RowData, Exception> target) throws Exception {
        for (GroupPages group : List.copyOf(groups)) {
            visited = group;
            for (int id = 0; id < group.count(); id++) {
                for (RowData key : take(group, id, due -> true)) {
                    target.accept(key);
                }
            }
            leave(group);
        }
    }

    /** Returns some keys of a page, whose deadlines are not watched until they are written. */
    private List<RowData> take(GroupPages group, int id, LongPredicate isWanted) {
        List<RowData> keys = new ArrayList<>();
        account(group, -1);
        group.forgetDeadlines(id);
        for (cursor.open(group.page(id)); cursor.next(); ) {
            long due = cursor.due();
            if (isWanted.test(due)) {
                keys.add(cursor.key());
            } else {
                group.noteDeadline(id, due);
            }
        }
        settle(group);
        return keys;
    }

    private void leave(GroupPages group) {
        visited = null;
        isDirty = true;
        account(group, -1);
        settle(group);
    }

    /** Follows each use of a group, which began by taking it off the account. */
    @SuppressWarnings("ReferenceEquality")
    private void settle(GroupPages group) {
        if (group != visited) {
            group.balance();
        }
        account(group, 1);
        while (cachedBytes > 0 && bytes > budget.forRecords()) {
            hand = (hand + 1) % groups.size();
            GroupPages other = groups.get(hand);
            if (other.cachedBytes() > 0) {
                account(other, -1);
                other.dropOne();
                account(other, 1);
            }
        }
    }

    private void account(GroupPages group, int sign) {
        bytes += sign * group.bytes();
        cachedBytes += sign * group.cachedBytes();
    }

    void flush() {
        if (isDirty) {
            groups.forEach(GroupPages::flush);
            isDirty = false;
        }
    }
}
