/**
 * The operators of standing queries. {@link dev.weir.runtime.standing.StandingPipeline} shows how
 * they connect.
 */
@NullMarked
package dev.weir.runtime.standing;

import org.jspecify.annotations.NullMarked;
