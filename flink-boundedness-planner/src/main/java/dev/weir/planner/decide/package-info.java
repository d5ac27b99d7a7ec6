/**
 * Turns a block, the declarations and the user's consent into a decision. The plan, EXPLAIN and the
 * report all follow it.
 */
@NullMarked
package dev.weir.planner.decide;

import org.jspecify.annotations.NullMarked;
