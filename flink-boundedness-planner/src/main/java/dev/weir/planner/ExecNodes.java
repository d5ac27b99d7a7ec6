package dev.weir.planner;

import dev.weir.planner.adopt.StreamExecAdopted;
import dev.weir.planner.closing.StreamExecClosing;
import dev.weir.planner.closing.StreamExecClosingAggregate;
import dev.weir.planner.closing.StreamExecClosingSink;
import dev.weir.planner.closing.StreamExecEveryChange;
import dev.weir.planner.closing.StreamExecTimedCalc;
import dev.weir.planner.freeze.StreamExecFreezing;
import dev.weir.planner.nodes.StreamExecDeclarationCheck;
import dev.weir.planner.nodes.StreamExecMiniBatchTimer;
import dev.weir.planner.nodes.StreamExecNoDeletes;
import dev.weir.planner.nodes.StreamExecOwnUid;
import dev.weir.planner.nodes.StreamExecRefreshingTopOne;
import dev.weir.planner.nodes.StreamExecUpsertJoin;
import dev.weir.planner.over.StreamExecSlidingAggregate;
import dev.weir.planner.rejects.StreamExecRejects;
import dev.weir.planner.sharing.StreamExecSharedJoin;
import dev.weir.planner.sharing.StreamExecSharedResult;
import dev.weir.planner.sketch.StreamExecSketchCache;
import dev.weir.planner.sliding.StreamExecSlidingJoin;
import dev.weir.planner.synopsis.StreamExecSignedAggregate;
import dev.weir.planner.synopsis.StreamExecSignedJoin;
import dev.weir.planner.synopsis.StreamExecSynopsisJoin;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.utils.ExecNodeMetadataUtil;

/** Adds Weir's exec nodes to Flink's fixed list, without which it neither runs nor loads them. */
final class ExecNodes {
    private static final List<Class<? extends ExecNode<?>>> OWN =
            List.of(
                    StreamExecSynopsisJoin.class,
                    StreamExecSignedJoin.class,
                    StreamExecSignedAggregate.class,
                    StreamExecSlidingJoin.class,
                    StreamExecSharedJoin.class,
                    StreamExecSharedResult.class,
                    StreamExecSlidingAggregate.class,
                    StreamExecClosingAggregate.class,
                    StreamExecClosing.class,
                    StreamExecClosingSink.class,
                    StreamExecEveryChange.class,
                    StreamExecFreezing.class,
                    StreamExecTimedCalc.class,
                    StreamExecDeclarationCheck.class,
                    StreamExecMiniBatchTimer.class,
                    StreamExecSketchCache.class,
                    StreamExecOwnUid.class,
                    StreamExecUpsertJoin.class,
                    StreamExecNoDeletes.class,
                    StreamExecRejects.class,
                    StreamExecAdopted.class,
                    StreamExecRefreshingTopOne.class);

    private ExecNodes() {}

    /**
     * Each job jar or session that carries Weir has its own classes. They stay listed until its
     * class loader is closed.
     */
    static void register() {
        Set<Class<? extends ExecNode<?>>> listed = ExecNodeMetadataUtil.execNodes();
        synchronized (listed) {
            if (listed.containsAll(OWN)) {
                return;
            }
            SessionNode.Reader.forgetClosedSessions();
            listed.addAll(OWN);
            OWN.stream().filter(node -> !hasKnownTypes(node)).forEach(ExecNodes::addTypesOf);
        }
    }

    private static boolean hasKnownTypes(Class<? extends ExecNode<?>> node) {
        return ExecNodeMetadataUtil.extractMetadataFromAnnotation(node).stream()
                .allMatch(
                        type ->
                                ExecNodeMetadataUtil.retrieveExecNode(type.name(), type.version())
                                        != null);
    }

    /** Flink refuses a type that it has, and another release of Weir may have added some. */
    private static void addTypesOf(Class<? extends ExecNode<?>> node) {
        var types = ExecNodeMetadataUtil.getVersionedExecNodes();
        var earlier = new HashMap<>(types);
        types.values().removeIf(known -> known.getName().startsWith("dev.weir."));
        ExecNodeMetadataUtil.addTestNode(node);
        types.replaceAll((type, known) -> known == node ? SessionNode.class : known);
        types.putAll(earlier);
    }
}
