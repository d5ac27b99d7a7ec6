package dev.weir.core.synopsis;

import dev.weir.core.value.Tuple;

/** Joins an arrival with the other synopses of one branch, and then adds it to its own. */
interface BranchJoin {
    /** Returns how many entries were added. */
    int arrive(int stream, Tuple row);
}
