package dev.weir.core.standing;

import java.util.Locale;

/** Why a command cannot be carried out. It becomes an error answer, and the job goes on. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_QUOTE = 120;

    private final String reason;

    public Refusal(String format, Object... arguments) {
        super(null, null, false, false);
        reason = String.format(Locale.ROOT, format, arguments);
    }

    /** The user's text in quotes, cut short if it is long. */
    public static String quote(Object text) {
        String whole = text.toString();
        return whole.codePointCount(0, whole.length()) <= MAX_QUOTE
                ? "'" + whole + "'"
                : "'" + whole.substring(0, whole.offsetByCodePoints(0, MAX_QUOTE)) + "...'";
    }

    @Override
    public String getMessage() {
        return reason;
    }
}
