package dev.weir.planner.standing;

import dev.weir.core.standing.Refusal;
import java.io.StringReader;
import java.util.Locale;
import java.util.Set;
import org.apache.calcite.config.Lex;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.parser.SqlAbstractParserImpl.LexicalState;
import org.apache.calcite.sql.parser.SqlParseException;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql.validate.SqlDelegatingConformance;
import org.apache.flink.sql.parser.impl.FlinkSqlParserImpl;
import org.apache.flink.sql.parser.impl.Token;
import org.apache.flink.sql.parser.impl.TokenMgrError;
import org.apache.flink.sql.parser.validate.FlinkSqlConformance;

/** Flink's parser, behind limits that keep it quick. */
final class Syntax {
    static final int MAX_TOKENS = 5_000;
    static final int MAX_NESTING = 32;

    private static final int MAX_IDENTIFIER = 256;
    private static final Set<String> QUERY_STARTS = Set.of("SELECT", "(", "WITH");
    private static final SqlParser.Config FLINK =
            SqlParser.config()
                    .withParserFactory(FlinkSqlParserImpl.FACTORY)
                    .withConformance(
                            new SqlDelegatingConformance(FlinkSqlConformance.DEFAULT) {
                                @Override
                                public boolean isBangEqualAllowed() {
                                    return true;
                                }
                            })
                    .withLex(Lex.JAVA)
                    .withIdentifierMaxLength(MAX_IDENTIFIER);

    private Syntax() {}

    static SqlNode parse(String sql) {
        if (countTokens(sql) == 0) {
            throw new Refusal("The query is empty.");
        }
        try {
            SqlNodeList statements = SqlParser.create(sql, FLINK).parseStmtList();
            if (statements.size() != 1) {
                throw new Refusal("A query must be one statement.");
            }
            return statements.get(0);
        } catch (SqlParseException e) {
            if (e.getCause() instanceof StackOverflowError overflow) {
                throw overflow;
            }
            // The other lines list every token that could have come.
            String cause = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            String hint =
                    cause.startsWith("Encountered \"\\\"\"")
                            ? " Put text in single quotes, and names in backticks."
                            : "";
            throw new Refusal("The SQL does not parse: %s%s", cause, hint);
        }
    }

    private static int countTokens(String sql) {
        FlinkSqlParserImpl lexer = new FlinkSqlParserImpl(new StringReader(sql));
        lexer.switchTo(LexicalState.BTID);
        int tokens = 0;
        int nesting = 0;
        try {
            // Tokens are known by their text, as their numbers differ between Flink's releases.
            for (Token token = lexer.getNextToken();
                    !token.image.isEmpty();
                    token = lexer.getNextToken()) {
                if (tokens == 0) {
                    requireQuery(token.image);
                }
                nesting = Math.max(0, nesting + nestingOf(token.image));
                if (nesting > MAX_NESTING) {
                    throw tooDeep();
                }
                if (++tokens > MAX_TOKENS) {
                    throw new Refusal("The query is over the limit of %,d tokens.", MAX_TOKENS);
                }
            }
        } catch (TokenMgrError e) {
            throw new Refusal("The SQL does not parse: %s", String.valueOf(e.getMessage()));
        }
        return tokens;
    }

    /** Before parsing, as a syntax error in DDL could quote a connector's password. */
    private static void requireQuery(String firstToken) {
        if (!QUERY_STARTS.contains(firstToken.toUpperCase(Locale.ROOT))) {
            throw new Refusal(
                    "A query starts with SELECT, not with %s.", Refusal.quote(firstToken));
        }
    }

    private static int nestingOf(String token) {
        return switch (token.toUpperCase(Locale.ROOT)) {
            case "(", "[", "CASE" -> 1;
            case ")", "]", "END" -> -1;
            default -> 0;
        };
    }

    static Refusal tooDeep() {
        return new Refusal("The query is nested beyond the limit of %d levels.", MAX_NESTING);
    }

    static Refusal unsupported(String what) {
        return new Refusal("%s is not supported in a standing query.", what);
    }

    static Refusal unsupported(SqlNode node) {
        if (node.isA(SqlKind.QUERY)) {
            return unsupported("A subquery");
        }
        return unsupported(
                node instanceof SqlCall call
                        ? Refusal.quote(call.getOperator().getName())
                        : quote(node));
    }

    static String quote(SqlNode node) {
        return Refusal.quote(node.toString().replace("`", "").replace('\n', ' '));
    }
}
