/**
 * Relations that change from instant to instant, as in Arasu, Babu and Widom, <i>The CQL Continuous
 * Query Language</i>. A row is its serialized bytes, and a relation is a bag of rows.
 */
@NullMarked
package dev.weir.core.relation;

import org.jspecify.annotations.NullMarked;
