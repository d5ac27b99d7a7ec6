package dev.weir.runtime.closing;

import dev.weir.core.closing.OpenKey;
import dev.weir.runtime.OperatorClock;
import dev.weir.runtime.stamp.RecordTimes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/** Stamps the results of the current key with a time that none of its rows is after. */
final class ResultStamps {
    private final OpenKeys keys;
    private final OperatorClock clock;
    private final StreamRecord<RowData> outgoing = new StreamRecord<>(null);

    /** The watermark that the last late row of a folded batch has come behind. */
    private long passedLateRow = Long.MIN_VALUE;

    ResultStamps(OpenKeys keys, OperatorClock clock) {
        this.keys = keys;
        this.clock = clock;
    }

    /** Whether a row keeps its key open for ever, and so the keys that its results reach. */
    static boolean isPin(StreamRecord<RowData> record) {
        return record.getTimestamp() == OpenKey.ANY_TIME;
    }

    boolean keyIsPinned() {
        return latestOfKey() == OpenKey.ANY_TIME;
    }

    void noteFoldedRow() {
        if (latestOfKey() < clock.progress().trusted()) {
            passedLateRow = clock.progress().trusted();
        }
    }

    /** The record that it returns is valid until the next call. */
    StreamRecord<RowData> stamped(StreamRecord<RowData> result, boolean isOfFoldedRows) {
        // By the watermark, a late row's key stays open above for as long as it does here.
        // One that has come since would keep all keys of a batch open for longer.
        long stamp =
                Math.max(
                        latestOfKey(), isOfFoldedRows ? passedLateRow : clock.progress().trusted());
        return stamp == Long.MIN_VALUE
                ? RecordTimes.without(result, outgoing)
                : outgoing.replace(result.getValue(), stamp);
    }

    private long latestOfKey() {
        OpenKey key = keys.get();
        return key == null ? OpenKey.NONE : key.latest();
    }
}
