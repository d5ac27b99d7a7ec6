/** The analysis and the synopses. This package and those below it use only the JDK. */
@NullMarked
package dev.weir.core;

import org.jspecify.annotations.NullMarked;
