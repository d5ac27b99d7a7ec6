/** Values and rows, free of any SQL type. Every ordered type maps onto whole numbers or text. */
@NullMarked
package dev.weir.core.value;

import org.jspecify.annotations.NullMarked;
