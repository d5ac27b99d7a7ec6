/**
 * Chooses which rows a join gives up when it may hold only so many. This is the approximate join of
 * Das, Gehrke and Riedewald, <i>Approximate Join Processing Over Data Streams</i>, SIGMOD 2003.
 */
@NullMarked
package dev.weir.core.shedding;

import org.jspecify.annotations.NullMarked;
