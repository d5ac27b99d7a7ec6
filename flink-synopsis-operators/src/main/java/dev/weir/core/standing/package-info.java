/**
 * Many queries over one store of recent rows, after PSoup (Chandrasekaran and Franklin, 2002). A
 * new row probes the queries, new queries probe the rows, and an invocation applies its window to
 * the matches.
 */
@NullMarked
package dev.weir.core.standing;

import org.jspecify.annotations.NullMarked;
