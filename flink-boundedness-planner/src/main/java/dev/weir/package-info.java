/** Weir for Flink SQL: how to switch it on, its options, and its report. */
@NullMarked
package dev.weir;

import org.jspecify.annotations.NullMarked;
