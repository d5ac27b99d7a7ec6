/** How far event time has come in an operator, and how far it had come before a restore. */
@NullMarked
package dev.weir.core.time;

import org.jspecify.annotations.NullMarked;
