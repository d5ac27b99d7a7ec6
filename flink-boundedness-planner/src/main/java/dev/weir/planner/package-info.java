/**
 * Weir's side of Flink's planner. With the planner loader, this package and those below it are
 * loaded beneath Flink's planner, so they can use no third-party library.
 */
@NullMarked
package dev.weir.planner;

import org.jspecify.annotations.NullMarked;
