package dev.weir.planner.standing;

import dev.weir.core.query.Predicate;
import dev.weir.core.standing.Plan;
import dev.weir.core.standing.Refusal;
import dev.weir.core.standing.Tables;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlSelect;

/** Turns the SQL of a standing query into its plan. */
public final class StandingCompiler {
    private StandingCompiler() {}

    /** Throws nothing but a {@link Refusal}, because no query may fail the job. */
    public static Plan compile(String sql, Tables tables) {
        try {
            return planOf(selectIn(Syntax.parse(sql)), tables);
        } catch (Refusal e) {
            throw e;
        } catch (StackOverflowError e) {
            throw Syntax.tooDeep();
        } catch (RuntimeException | AssertionError e) {
            // Calcite refuses some SQL with an AssertionError.
            throw new Refusal(
                    "The SQL is not valid: %s.",
                    Refusal.quote(Objects.requireNonNullElse(e.getMessage(), e.toString())));
        }
    }

    private static SqlSelect selectIn(SqlNode statement) {
        if (!(statement instanceof SqlSelect select)) {
            throw Syntax.unsupported(
                    statement.getKind() == SqlKind.ORDER_BY
                            ? "ORDER BY or LIMIT"
                            : statement.isA(SqlKind.QUERY)
                                    ? statement.getKind().name()
                                    : "A statement other than SELECT");
        }
        if (select.getHaving() != null) {
            throw Syntax.unsupported("HAVING");
        }
        if (select.getQualify() != null || !select.getWindowList().isEmpty()) {
            throw Syntax.unsupported("QUALIFY or WINDOW");
        }
        return select;
    }

    private static Plan planOf(SqlSelect select, Tables tables) {
        From from = new From(select.getFrom(), tables);
        Scalars scalars = new Scalars(from, tables.zone());
        Conditions conditions = new Conditions(scalars);
        List<Predicate> all =
                Stream.concat(from.conditions().stream(), Stream.ofNullable(select.getWhere()))
                        .map(conditions::read)
                        .toList();
        Plan.Result result = Select.read(select, scalars);
        return new Plan(from.sides(), conditions.terms(), new Predicate.And(all), result);
    }
}
