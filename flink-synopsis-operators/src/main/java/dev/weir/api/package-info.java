/** Bounded joins for jobs that use the DataStream API. Start at {@link dev.weir.api.StreamJoin}. */
@NullMarked
package dev.weir.api;

import org.jspecify.annotations.NullMarked;
