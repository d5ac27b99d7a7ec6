/** Folds the changes of one key in a busy GROUP BY, Top-N or join into their net effect. */
@NullMarked
package dev.weir.runtime.fold;

import org.jspecify.annotations.NullMarked;
