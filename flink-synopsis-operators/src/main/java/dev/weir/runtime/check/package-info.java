/** Checks declared domains on the input of an operator that knows nothing of them. */
@NullMarked
package dev.weir.runtime.check;

import org.jspecify.annotations.NullMarked;
