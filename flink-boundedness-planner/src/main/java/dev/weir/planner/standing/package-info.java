/**
 * Compiles the SQL of standing queries. It runs within the job, so it needs only Flink's parser,
 * and no catalog or optimizer.
 */
@NullMarked
package dev.weir.planner.standing;

import org.jspecify.annotations.NullMarked;
