/** The Flink operators that run a synopsis layout, for SQL and for the DataStream API. */
@NullMarked
package dev.weir.runtime;

import org.jspecify.annotations.NullMarked;
