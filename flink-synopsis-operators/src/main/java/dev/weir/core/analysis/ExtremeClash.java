package dev.weir.core.analysis;

import static java.math.BigInteger.ONE;

import dev.weir.core.analysis.Violation.Condition;
import dev.weir.core.query.Conjunction;
import dev.weir.core.query.Domain;
import dev.weir.core.query.Predicate.Edge;
import dev.weir.core.query.Query;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Condition C3 of Theorem 5.2, without enumerating locally totally ordered queries.
 *
 * <p>An edge is <em>far</em> when both its ends lie beyond all constants, where no finite key
 * settles it. C3 fails exactly when two edges at one stream can be far together and one extreme
 * value cannot serve both: either one enters the stream and the other leaves it, or both go the
 * same way and one can lie wholly below the other.
 */
final class ExtremeClash {
    /** Stands for the number zero in an edge. */
    private static final int ZERO = -1;

    private final Query query;
    private final Closure closure;
    private final BigInteger beyondConstants;

    ExtremeClash(Query query, Closure closure) {
        this.query = query;
        this.closure = closure;
        BigInteger largest = BigInteger.ZERO;
        for (int column : closure.written().domains().keySet()) {
            BigInteger lower = closure.lower(column);
            BigInteger upper = closure.upper(column);
            largest = lower == null ? largest : largest.max(lower.abs());
            largest = upper == null ? largest : largest.max(upper.abs());
        }
        beyondConstants = largest.add(ONE);
    }

    Optional<Violation> among(List<Edge> open) {
        for (Edge first : open) {
            for (Edge second : open) {
                List<Edge> witness = clash(first, second);
                if (witness != null) {
                    List<Integer> columns =
                            List.of(first.from(), first.to(), second.from(), second.to());
                    return Optional.of(
                            new Violation(Condition.SEVERAL_EXTREMES, columns, confirms(witness)));
                }
            }
        }
        return Optional.empty();
    }

    /** Satisfiable extra conditions under which the edges clash, or null. */
    private @Nullable List<Edge> clash(Edge first, Edge second) {
        List<Edge> apart;
        if (sameStream(first.to(), second.from())) {
            apart = List.of();
        } else if (sameStream(first.from(), second.from()) || sameStream(first.to(), second.to())) {
            apart = List.of(new Edge(first.to(), ONE, second.from()));
        } else {
            return null;
        }
        if (!admits(apart)) {
            return null;
        }
        for (Edge firstFar : waysToBeFar(first)) {
            for (Edge secondFar : waysToBeFar(second)) {
                List<Edge> witness = new ArrayList<>(apart);
                witness.add(firstFar);
                witness.add(secondFar);
                if (admits(witness)) {
                    return witness;
                }
            }
        }
        return null;
    }

    private List<Edge> waysToBeFar(Edge edge) {
        return List.of(
                new Edge(ZERO, beyondConstants, edge.from()),
                new Edge(edge.to(), beyondConstants, ZERO));
    }

    /** Looks for a cycle of positive length through a few extra edges. */
    private boolean admits(List<Edge> extra) {
        int n = extra.size();
        @Nullable BigInteger[][] longest = new BigInteger[n][n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                longest[i][j] =
                        Closure.sum(
                                extra.get(i).gap(), gap(extra.get(i).to(), extra.get(j).from()));
            }
        }
        for (int via = 0; via < n; via++) {
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < n; j++) {
                    BigInteger length = Closure.sum(longest[i][via], longest[via][j]);
                    if (length != null && i == j && length.signum() > 0) {
                        return false;
                    }
                    if (length != null && Gaps.exceeds(length, longest[i][j])) {
                        longest[i][j] = length;
                    }
                }
            }
        }
        return true;
    }

    private @Nullable BigInteger gap(int from, int to) {
        if (from == ZERO) {
            return to == ZERO ? BigInteger.ZERO : closure.lower(to);
        }
        if (to == ZERO) {
            BigInteger upper = closure.upper(from);
            return upper == null ? null : upper.negate();
        }
        return closure.gap(from, to);
    }

    /** The quick test sees only the ends of each domain. This one also sees its holes. */
    private boolean confirms(List<Edge> witness) {
        List<Conjunction> parts = new ArrayList<>(List.of(closure.written()));
        for (Edge edge : witness) {
            if (edge.from() == ZERO) {
                parts.add(Conjunction.of(edge.to(), Domain.between(edge.gap(), null)));
            } else if (edge.to() == ZERO) {
                parts.add(Conjunction.of(edge.from(), Domain.between(null, edge.gap().negate())));
            } else {
                parts.add(Conjunction.of(edge));
            }
        }
        return closure.isComplete() && closure.with(Conjunction.allOf(parts)).isPresent();
    }

    private boolean sameStream(int left, int right) {
        return query.streamOf(left) == query.streamOf(right);
    }
}
