/** When the group of an aggregate or a Top-N can get no more rows, and can be freed. */
@NullMarked
package dev.weir.core.closing;

import org.jspecify.annotations.NullMarked;
