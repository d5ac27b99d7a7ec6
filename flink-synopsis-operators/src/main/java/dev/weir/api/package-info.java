/**
 * Bounded joins for jobs that use the DataStream API. Start at {@link dev.weir.api.StreamJoin} for
 * a join on synopses, and at {@link dev.weir.api.SlidingStreamJoin} for one in a window.
 */
@NullMarked
package dev.weir.api;

import org.jspecify.annotations.NullMarked;
