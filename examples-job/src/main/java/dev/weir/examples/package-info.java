/** Jobs to submit to a Flink cluster. */
@NullMarked
package dev.weir.examples;

import org.jspecify.annotations.NullMarked;
