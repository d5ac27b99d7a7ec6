/** Fills and joins the synopses that the analysis has laid out. */
@NullMarked
package dev.weir.core.synopsis;

import org.jspecify.annotations.NullMarked;
