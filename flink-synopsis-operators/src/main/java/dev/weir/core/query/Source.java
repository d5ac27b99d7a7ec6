package dev.weir.core.query;

import java.io.Serializable;

/**
 * One input stream of a query.
 *
 * @param existential true inside EXISTS, where a match counts once however many rows give it
 */
public record Source(String name, boolean existential) implements Serializable {}
