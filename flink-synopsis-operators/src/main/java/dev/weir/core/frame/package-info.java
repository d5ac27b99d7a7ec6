/** Aggregates over the sliding frames of OVER windows, at amortised constant cost for each row. */
@NullMarked
package dev.weir.core.frame;

import org.jspecify.annotations.NullMarked;
