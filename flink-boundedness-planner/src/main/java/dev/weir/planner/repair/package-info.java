/**
 * The plans that Flink gets wrong, one class for each. A repair always notes its fault, and changes
 * the plan only in a mode that rewrites.
 */
@NullMarked
package dev.weir.planner.repair;

import org.jspecify.annotations.NullMarked;
