/**
 * All state descriptors and serializers. What is written here must stay readable in every release.
 */
@NullMarked
package dev.weir.runtime.state;

import org.jspecify.annotations.NullMarked;
