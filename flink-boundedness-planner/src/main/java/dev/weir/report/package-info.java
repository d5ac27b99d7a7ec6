/** The report on a query: how its state grows, why, and what would bound it. */
@NullMarked
package dev.weir.report;

import org.jspecify.annotations.NullMarked;
