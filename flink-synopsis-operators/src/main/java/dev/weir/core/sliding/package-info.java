/** A join that stores rows, and frees them by time, by count, by constraints or by shedding. */
@NullMarked
package dev.weir.core.sliding;

import org.jspecify.annotations.NullMarked;
