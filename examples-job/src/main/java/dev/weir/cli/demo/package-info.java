/** {@code weir demo}: measures the flights queries on stock Flink and on Weir. */
@NullMarked
package dev.weir.cli.demo;

import org.jspecify.annotations.NullMarked;
