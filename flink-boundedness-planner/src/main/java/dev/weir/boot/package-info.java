/** Hooks Weir into Flink's planner. Nothing here may name a planner, Calcite or Scala type. */
@NullMarked
package dev.weir.boot;

import org.jspecify.annotations.NullMarked;
