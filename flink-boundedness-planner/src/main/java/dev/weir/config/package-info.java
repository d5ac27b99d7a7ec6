/** Reads and checks the options. It knows nothing of the planner. */
@NullMarked
package dev.weir.config;

import org.jspecify.annotations.NullMarked;
