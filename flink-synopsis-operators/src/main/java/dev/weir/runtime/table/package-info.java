/** Converts between the rows of Flink SQL and tuples. */
@NullMarked
package dev.weir.runtime.table;

import org.jspecify.annotations.NullMarked;
