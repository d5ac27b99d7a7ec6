/**
 * An ordered map that lives in pages, so that it needs only point reads of the store beneath it.
 */
@NullMarked
package dev.weir.core.tree;

import org.jspecify.annotations.NullMarked;
