package dev.weir.core.query;

import java.io.Serializable;

/**
 * What the user has promised about a column. The operators check it.
 *
 * @param domain the values that it takes
 * @param maxDistinct how many different values it takes, NULL aside
 */
public record Declaration(int column, Domain domain, Size maxDistinct) implements Serializable {}
