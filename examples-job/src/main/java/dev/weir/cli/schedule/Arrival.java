package dev.weir.cli.schedule;

/** A task that the source has ready at the start of a tick. */
record Arrival(long tick, Route route) {}
