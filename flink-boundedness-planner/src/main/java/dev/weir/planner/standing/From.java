package dev.weir.planner.standing;

import static dev.weir.core.standing.Refusal.quote;

import dev.weir.config.Spelling;
import dev.weir.core.standing.Plan;
import dev.weir.core.standing.Refusal;
import dev.weir.core.standing.Rows;
import dev.weir.core.standing.Tables;
import dev.weir.core.standing.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.calcite.sql.JoinConditionType;
import org.apache.calcite.sql.JoinType;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlJoin;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.jspecify.annotations.Nullable;

/** The tables of a FROM clause, and the names that they bring. */
final class From {
    private final Tables tables;
    private final List<Source> sources = new ArrayList<>();
    private final List<SqlNode> conditions = new ArrayList<>();

    private record Source(String alias, List<Tables.Field> fields, Plan.Side side) {}

    From(@Nullable SqlNode clause, Tables tables) {
        this.tables = tables;
        if (clause == null) {
            throw Syntax.unsupported("A SELECT without FROM");
        }
        add(clause);
    }

    List<Plan.Side> sides() {
        return sources.stream().map(Source::side).toList();
    }

    /** What follows ON. */
    List<SqlNode> conditions() {
        return conditions;
    }

    private void add(SqlNode node) {
        if (node instanceof SqlJoin join) {
            addJoin(join);
        } else if (node instanceof SqlIdentifier table) {
            addTable(table, lastOf(table));
        } else if (node instanceof SqlCall call && call.getKind() == SqlKind.AS) {
            if (!(call.operand(0) instanceof SqlIdentifier table)) {
                throw Syntax.unsupported(call.<SqlNode>operand(0));
            }
            if (call.operandCount() > 2) {
                throw Syntax.unsupported("Renaming columns in FROM");
            }
            addTable(table, lastOf(call.operand(1)));
        } else {
            throw Syntax.unsupported(node);
        }
    }

    private void addJoin(SqlJoin join) {
        if (!Set.of(JoinType.INNER, JoinType.COMMA, JoinType.CROSS).contains(join.getJoinType())) {
            throw Syntax.unsupported("A " + join.getJoinType() + " JOIN");
        }
        if (join.isNatural() || join.getConditionType() == JoinConditionType.USING) {
            throw Syntax.unsupported("A NATURAL JOIN or USING, in place of ON,");
        }
        add(join.getLeft());
        add(join.getRight());
        if (join.getCondition() != null) {
            conditions.add(join.getCondition());
        }
    }

    private void addTable(SqlIdentifier name, String alias) {
        if (sources.size() == 2) {
            throw Syntax.unsupported("A join of more than two tables");
        }
        if (sources.stream().anyMatch(source -> source.alias().equals(alias))) {
            throw new Refusal("Both tables are called %s. Give them aliases.", quote(alias));
        }
        int table = tableOf(name);
        List<Tables.Field> fields = tables.stored().get(table).fields();
        sources.add(new Source(alias, fields, new Plan.Side(table, new TreeSet<>())));
    }

    private int tableOf(SqlIdentifier name) {
        List<String> known = new ArrayList<>();
        tables.stored().forEach(table -> known.add(table.name()));
        known.addAll(tables.ignored().keySet());
        List<Integer> found = positionsOf(lastOf(name), known);
        if (found.size() != 1 || !isInDatabase(namesOf(name))) {
            throw new Refusal(
                    "Unknown table %s.%s", quote(name), Spelling.suggest(lastOf(name), known));
        }
        String table = known.get(found.get(0));
        if (found.get(0) >= tables.stored().size()) {
            throw new Refusal(
                    "The table %s %s.",
                    quote(table), Objects.requireNonNull(tables.ignored().get(table)));
        }
        return found.get(0);
    }

    /** Whether what qualifies a table, if anything does, is the current database. */
    private boolean isInDatabase(List<String> table) {
        List<String> database = tables.database();
        int unnamed = database.size() - (table.size() - 1);
        return unnamed >= 0
                && IntStream.range(0, table.size() - 1)
                        .allMatch(i -> table.get(i).equalsIgnoreCase(database.get(unnamed + i)));
    }

    /** The column that a name stands for. */
    Typed column(SqlIdentifier name) {
        List<String> known = new ArrayList<>();
        List<Supplier<Typed>> columns = columnsFor(name, known);
        List<Integer> found = positionsOf(lastOf(name), known);
        if (found.isEmpty()) {
            throw new Refusal(
                    "Unknown column %s.%s", quote(name), Spelling.suggest(lastOf(name), known));
        }
        if (found.size() > 1) {
            throw new Refusal("The column %s is ambiguous. Name its table.", quote(name));
        }
        return columns.get(found.get(0)).get();
    }

    boolean hasColumn(SqlIdentifier name) {
        List<String> known = new ArrayList<>();
        columnsFor(name, known);
        return !positionsOf(lastOf(name), known).isEmpty();
    }

    /** The columns that a star stands for. */
    List<Typed> expand(SqlIdentifier star) {
        return columnsFor(star, new ArrayList<>()).stream().map(Supplier::get).toList();
    }

    /** The columns of the table that qualifies a name, or of all. Their names go into the list. */
    private List<Supplier<Typed>> columnsFor(SqlIdentifier name, List<String> names) {
        List<Integer> sides = IntStream.range(0, sources.size()).boxed().toList();
        List<String> parts = namesOf(name);
        if (parts.size() > 1) {
            List<String> table = parts.subList(0, parts.size() - 1);
            String alias =
                    isInDatabase(table) ? table.get(table.size() - 1) : String.join(".", table);
            List<String> aliases = sources.stream().map(Source::alias).toList();
            sides = positionsOf(alias, aliases);
            if (sides.isEmpty()) {
                throw new Refusal(
                        "FROM has no table %s.%s",
                        quote(alias), Spelling.suggest(parts.get(0), aliases));
            }
        }
        List<Supplier<Typed>> columns = new ArrayList<>();
        for (int side : sides) {
            List<Tables.Field> fields = sources.get(side).fields();
            for (int i = 0; i < fields.size(); i++) {
                int field = i;
                names.add(fields.get(field).name());
                columns.add(() -> read(side, field));
            }
        }
        return columns;
    }

    private Typed read(int side, int position) {
        Tables.Field field = sources.get(side).fields().get(position);
        if (field.type() == null) {
            throw Syntax.unsupported("The type of the column " + quote(field.name()));
        }
        sources.get(side).side().cells().add(Rows.FIRST_COLUMN + position);
        return new Typed(new Term.Cell(side, Rows.FIRST_COLUMN + position), field.type());
    }

    /** Letter case counts only where it tells names apart. */
    static List<Integer> positionsOf(String name, List<String> known) {
        boolean isExact = known.contains(name);
        return IntStream.range(0, known.size())
                .filter(
                        i ->
                                isExact
                                        ? known.get(i).equals(name)
                                        : known.get(i).equalsIgnoreCase(name))
                .boxed()
                .toList();
    }

    private static String lastOf(SqlIdentifier name) {
        return namesOf(name).get(namesOf(name).size() - 1);
    }

    private static List<String> namesOf(SqlIdentifier name) {
        return name.names;
    }
}
