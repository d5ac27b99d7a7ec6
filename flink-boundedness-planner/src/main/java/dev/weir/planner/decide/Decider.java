package dev.weir.planner.decide;

import dev.weir.config.Consent;
import dev.weir.config.Declarations;
import dev.weir.config.Settings;
import dev.weir.config.TableOption;
import dev.weir.core.query.Size;
import dev.weir.planner.extract.Block;
import dev.weir.planner.extract.Extraction;
import dev.weir.planner.extract.Inlining;
import dev.weir.planner.extract.Lineage;
import dev.weir.planner.extract.Plans;
import dev.weir.planner.extract.Regrouping;
import dev.weir.planner.extract.Ttl;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.planner.calcite.FlinkContext;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.jspecify.annotations.Nullable;

/** Decides the blocks of one statement. */
public final class Decider {
    private final Settings settings;
    private final List<RelNode> roots;
    private final Predicate<RelNode> insertOnlyTest;
    private final Declarations declarations;
    private final Lineage lineage;
    private final Map<RelNode, Boolean> insertOnly = new HashMap<>();
    private final Map<Consent, Decider> byConsent = new HashMap<>();

    /** Fails if a declaration does not fit the tables. */
    public Decider(Settings settings, List<RelNode> roots, Predicate<RelNode> insertOnlyTest) {
        this.settings = settings;
        this.roots = roots;
        this.insertOnlyTest = insertOnlyTest;
        FlinkContext flink = ShortcutUtils.unwrapContext(roots.get(0));
        Set<ObjectIdentifier> tables = new LinkedHashSet<>();
        roots.forEach(root -> tables.addAll(Plans.tablesRead(root)));
        declarations =
                new Declarations(
                        settings,
                        flink.getCatalogManager(),
                        tables,
                        flink.getTableConfig().getLocalTimeZone());
        lineage = new Lineage(declarations);
    }

    /** What is known of the plan does not depend on consent. */
    private Decider(Decider original, Consent consent) {
        settings = original.settings.with(consent);
        roots = original.roots;
        insertOnlyTest = original::isInsertOnly;
        declarations = original.declarations;
        lineage = original.lineage;
    }

    public Settings settings() {
        return settings;
    }

    public Lineage lineage() {
        return lineage;
    }

    public Declarations declarations() {
        return declarations;
    }

    /** A decider for which more has been declared. */
    Decider assuming(List<TableOption> more) {
        return new Decider(settings.withTableOptions(more), roots, insertOnlyTest);
    }

    /** A decider to which the user has given other consent. */
    public Decider given(Consent consent) {
        return byConsent.computeIfAbsent(consent, other -> new Decider(this, other));
    }

    public boolean isInsertOnly(RelNode node) {
        return insertOnly.computeIfAbsent(node, insertOnlyTest::test);
    }

    /** Whether the aggregate can be part of a block. If not, the joins below it form their own. */
    public static boolean canAbsorb(StreamPhysicalGroupAggregateBase aggregate) {
        return !Ttl.of(aggregate).isSet() && unsplittable(aggregate) == null;
    }

    public Decision decide(Block block) {
        String obstacle = obstacleIn(block);
        return obstacle != null ? Decision.notProven(block, obstacle) : search(block);
    }

    /** Decides a block that is known to be insert-only, deterministic and affordable. */
    Decision search(Block block) {
        return new SynopsisSearch(block, lineage, settings.maxEntries()).decide();
    }

    private @Nullable String obstacleIn(Block block) {
        StreamPhysicalGroupAggregateBase aggregate = block.aggregate();
        if (aggregate != null && !canAbsorb(aggregate)) {
            AggregateCall call = unsplittable(aggregate);
            return call == null
                    ? "A state TTL is set, so Weir leaves the aggregate to Flink."
                    : call.getAggregation().getName()
                            + " cannot be computed from partial aggregates.";
        }
        for (Block.Input input : block.inputs()) {
            if (!isInsertOnly(input.node())) {
                return updating(input.node());
            }
        }
        if (keepsTime(block)) {

            return "The result keeps a time attribute, and a synopsis lets watermarks overtake its"
                    + " rows.";
        }
        if (!block.isAffordable()) {
            return "Written out over the tables, its expressions grow by more than "
                    + Size.of(Inlining.MAX_GROWTH)
                    + " terms, which is the budget of the analysis.";
        }
        String function = block.nonDeterministicFunction();
        return function == null
                ? null
                : function.replace("_MATERIALIZE", "")
                        + " is non-deterministic, so no row can stand for another.";
    }

    /**
     * A group window accepts an aggregate's key as its time, although the type no longer says so.
     */
    private static boolean keepsTime(Block block) {
        List<RelDataType> result = RelOptUtil.getFieldTypeList(block.top().getRowType());
        List<RelDataType> read =
                RelOptUtil.getFieldTypeList(block.inputs().get(0).node().getRowType());
        return result.stream().anyMatch(FlinkTypeFactory::isTimeIndicatorType)
                || (block.inputs().size() == 1
                        && read.stream().anyMatch(FlinkTypeFactory::isTimeIndicatorType)
                        && result.stream().anyMatch(SqlTypeUtil::isTimestamp));
    }

    private String updating(RelNode input) {
        boolean isAggregated =
                Plans.nodesOf(input).anyMatch(StreamPhysicalGroupAggregateBase.class::isInstance);
        return (isAggregated ? "The rows aggregated from " : "The rows from ")
                + lineage.of(input).name()
                + " are updating, and Weir rewrites only insert-only inputs.";
    }

    private static @Nullable AggregateCall unsplittable(
            StreamPhysicalGroupAggregateBase aggregate) {
        return Extraction.callsOf(aggregate).stream()
                .filter(call -> !Regrouping.canSplit(call))
                .findFirst()
                .orElse(null);
    }
}
