/** A select-project-join query as the analysis sees it. It knows no syntax tree. */
@NullMarked
package dev.weir.core.query;

import org.jspecify.annotations.NullMarked;
