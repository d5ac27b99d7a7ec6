package dev.weir.planner.grade;

import dev.weir.core.Verdict;
import dev.weir.core.query.Size;
import dev.weir.planner.extract.Keys;
import dev.weir.planner.extract.Ttl;
import dev.weir.report.Guarantee;
import dev.weir.report.OperatorReport;
import dev.weir.report.StateGrade;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.util.TimeUtils;

/** The grade of an operator while it is being worked out. */
record Grade(
        Verdict verdict,
        StateGrade state,
        Size entries,
        Guarantee guarantee,
        String reason,
        List<String> fixes) {

    static Grade of(StateGrade state, String reason) {
        return state == StateGrade.NONE
                ? new Grade(Verdict.BOUNDED, state, Size.ZERO, Guarantee.EXACT, reason, List.of())
                : new Grade(
                        Verdict.NOT_PROVEN,
                        state,
                        Size.INFINITE,
                        Guarantee.EXACT,
                        reason,
                        List.of());
    }

    static Grade of(OperatorReport report) {
        return new Grade(
                report.verdict(),
                report.state(),
                report.maxEntries() == null ? Size.INFINITE : Size.of(report.maxEntries()),
                report.guarantee(),
                report.reason(),
                report.fixes());
    }

    /** So many entries for each key, which is constant if there are few enough in all. */
    static Grade perKey(Keys keys, Size each, long maxEntries, String what) {
        Size total = keys.size().times(each);
        String reason = what + (keys.isEmpty() ? "" : " for each " + keys.names());
        if (total.isAtMost(maxEntries)) {
            return new Grade(
                    Verdict.BOUNDED,
                    StateGrade.CONSTANT,
                    total,
                    Guarantee.EXACT,
                    reason + ", at most " + total + " in all.",
                    List.of());
        }
        return of(
                StateGrade.PER_KEY,
                reason
                        + (total.isFinite()
                                ? ", up to " + total + " in all, which is above weir.max-entries."
                                : ", and nothing bounds " + keys.unboundedNames() + "."));
    }

    Grade withVerdict(Verdict other) {
        return new Grade(other, state, entries, guarantee, reason, fixes);
    }

    Grade because(String more) {
        return new Grade(verdict, state, entries, guarantee, (reason + " " + more).strip(), fixes);
    }

    Grade withFixes(List<String> more) {
        return new Grade(
                verdict,
                state,
                entries,
                guarantee,
                reason,
                Stream.concat(fixes.stream(), more.stream()).toList());
    }

    Grade lossy(String why) {
        return new Grade(verdict, state, entries, Guarantee.LOSSY, reason, fixes).because(why);
    }

    /** Flink's event-time operators drop what arrives behind the watermark. */
    Grade droppingLateRowsIf(boolean usesEventTime) {
        return usesEventTime && guarantee == Guarantee.EXACT
                ? new Grade(verdict, state, entries, Guarantee.EXACT_IF_DECLARED, reason, fixes)
                        .because("Flink drops rows that arrive behind the watermark.")
                : this;
    }

    /** The grade once a TTL, if there is one, expires the state. */
    Grade under(Ttl ttl, String loss) {
        if (!ttl.isSet() || state == StateGrade.NONE) {
            return this;
        }
        boolean expires = ttl.coversAllInputs() && state.compareTo(StateGrade.TIME) > 0;
        return new Grade(
                        verdict,
                        expires ? StateGrade.TIME : state,
                        entries,
                        guarantee,
                        reason,
                        fixes)
                .lossy(
                        "A state TTL of "
                                + TimeUtils.formatWithHighestUnit(ttl.longest())
                                + " makes the result lossy: "
                                + loss
                                + ", and nothing counts it.")
                .withFixes(
                        ttl.isHinted()
                                ? List.of()
                                : List.of("SET 'table.exec.state.ttl' = '0 s';"));
    }

    OperatorReport toReport(String operator) {
        return new OperatorReport(
                operator, verdict, state, entries.count(), guarantee, reason, fixes);
    }
}
