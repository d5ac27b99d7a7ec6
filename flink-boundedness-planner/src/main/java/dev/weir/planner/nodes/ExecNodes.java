package dev.weir.planner.nodes;

import java.util.List;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.utils.ExecNodeMetadataUtil;

/** Adds Weir's exec nodes to Flink's fixed list, without which it neither runs nor loads them. */
public final class ExecNodes {
    private static final List<Class<? extends ExecNode<?>>> OWN =
            List.of(
                    StreamExecSynopsisJoin.class,
                    StreamExecSlidingJoin.class,
                    StreamExecSlidingAggregate.class,
                    StreamExecClosingAggregate.class,
                    StreamExecDeclarationCheck.class);

    private ExecNodes() {}

    /** Each job jar or session that carries Weir has its own classes, and replaces earlier ones. */
    public static void register() {
        synchronized (ExecNodeMetadataUtil.execNodes()) {
            for (Class<? extends ExecNode<?>> node : OWN) {
                if (!ExecNodeMetadataUtil.execNodes().contains(node)) {
                    ExecNodeMetadataUtil.execNodes()
                            .removeIf(old -> old.getName().equals(node.getName()));
                    ExecNodeMetadataUtil.getVersionedExecNodes()
                            .values()
                            .removeIf(old -> old.getName().equals(node.getName()));
                    ExecNodeMetadataUtil.execNodes().add(node);
                    ExecNodeMetadataUtil.addTestNode(node);
                }
            }
        }
    }
}
