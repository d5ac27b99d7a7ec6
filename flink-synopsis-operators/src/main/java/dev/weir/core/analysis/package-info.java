/** Decides whether a query needs bounded memory, and lays out its synopses. */
@NullMarked
package dev.weir.core.analysis;

import org.jspecify.annotations.NullMarked;
