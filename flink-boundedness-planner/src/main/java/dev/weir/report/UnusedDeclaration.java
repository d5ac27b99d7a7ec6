package dev.weir.report;

/**
 * A declaration on a table that a statement reads, on which none of its operators relies. It is not
 * checked either.
 *
 * @param key the key of its option, as it was written
 * @param reason why it has no effect
 */
public record UnusedDeclaration(String key, String reason) {}
