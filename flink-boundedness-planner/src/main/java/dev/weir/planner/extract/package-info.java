/**
 * Reads Calcite plans into queries, and says what it did not understand. The rules for NULLs, casts
 * and types are here.
 */
@NullMarked
package dev.weir.planner.extract;

import org.jspecify.annotations.NullMarked;
