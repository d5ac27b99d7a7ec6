/** Grades every stateful operator of a finished plan. */
@NullMarked
package dev.weir.planner.grade;

import org.jspecify.annotations.NullMarked;
