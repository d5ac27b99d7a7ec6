package dev.weir.core.synopsis;

import dev.weir.core.query.Declaration;
import dev.weir.core.value.Value;

/**
 * A value that contradicts a declaration.
 *
 * @param oneTooMany true if it is in the declared domain, but exceeds the number of distinct values
 */
public record Breach(Declaration declaration, Value value, boolean oneTooMany) {}
