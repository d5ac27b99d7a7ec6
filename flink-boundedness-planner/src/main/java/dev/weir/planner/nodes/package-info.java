/** The physical and exec nodes that Weir puts into a plan. */
@NullMarked
package dev.weir.planner.nodes;

import org.jspecify.annotations.NullMarked;
