package dev.weir.runtime.table;

import dev.weir.core.relation.Agenda;
import dev.weir.core.relation.Bag;
import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Value;
import dev.weir.runtime.state.KeyedPages;
import dev.weir.runtime.state.StoredTotal;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;

/** Holds a SQL operator's input in that operator's keyed state until each instant is complete. */
@SuppressWarnings("NullAway.Init") // Set by restore.
final class WaitingChanges implements Triggerable<Object, VoidNamespace> {
    private final AbstractStreamOperator<?> sql;
    private final Receiver receiver;
    private final KeyedPages<Object> pages = new KeyedPages<>();
    private final Bag bag = new Bag(new PagedTree(pages));
    private final Agenda agenda = new Agenda(bag);
    private final StoredTotal entries = new StoredTotal("entries");
    private final List<RowDataSerializer> inputs = new ArrayList<>();
    private InternalTimerService<VoidNamespace> timers;

    /** Takes the changes of complete instants, under their key. */
    interface Receiver {
        void accept(int input, StreamRecord<Object> change) throws Exception;
    }

    WaitingChanges(AbstractStreamOperator<?> sql, Receiver receiver) {
        this.sql = sql;
        this.receiver = receiver;
    }

    void restore() throws Exception {
        for (int input = 0; input < (sql.hasKeyContext2() ? 2 : 1); input++) {
            TypeSerializer<RowData> serializer =
                    sql.getOperatorConfig()
                            .getTypeSerializerIn(input, sql.getUserCodeClassloader());
            inputs.add((RowDataSerializer) serializer);
        }
        pages.open(sql.getKeyedStateBackend(), "waiting changes 1");
        entries.restore(sql.getOperatorStateBackend());
        timers = sql.getInternalTimerService("instants", VoidNamespaceSerializer.INSTANCE, this);
        sql.getMetricGroup().gauge("entriesHeld", this::entriesHeld);
    }

    void add(int input, RowData change, long instant) {
        BinaryRowData row = inputs.get(input).toBinaryRow(change);
        byte[] bytes =
                BinarySegmentUtils.copyToBytes(
                        row.getSegments(), row.getOffset(), row.getSizeInBytes());
        // The kind is part of the bytes, and would keep a row apart from its retraction.
        rowOf(input, bytes).setRowKind(RowKind.INSERT);
        long weight = RowDataUtil.isAccumulateMsg(change) ? 1 : -1;
        agenda.add(instant, input, Value.ofBytes(bytes), weight);
        timers.registerEventTimeTimer(VoidNamespace.INSTANCE, instant);
    }

    @Override
    public void onEventTime(InternalTimer<Object, VoidNamespace> timer) throws Exception {
        long instant = timer.getTimestamp();
        agenda.drain(
                instant,
                (input, stored, weight) -> {
                    for (long copy = 0; copy < Math.abs(weight); copy++) {
                        // Operators change and keep their input, and a snapshot may be reading it.
                        RowData row = rowOf(input, stored.bytes().clone());
                        row.setRowKind(weight > 0 ? RowKind.INSERT : RowKind.DELETE);
                        receiver.accept(input, new StreamRecord<>(row, instant));
                    }
                });
    }

    @Override
    public void onProcessingTime(InternalTimer<Object, VoidNamespace> timer) {}

    void save() throws Exception {
        pages.flush();
        entries.save(entriesHeld());
    }

    private long entriesHeld() {
        return entries.restored() + bag.entriesAdded();
    }

    private RowData rowOf(int input, byte[] bytes) {
        BinaryRowData row = new BinaryRowData(inputs.get(input).getArity());
        row.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
        return row;
    }
}
