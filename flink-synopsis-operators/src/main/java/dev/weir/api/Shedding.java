package dev.weir.api;

/**
 * Which record a join at its cap gives up. These are the values of {@code weir.fallback.policy}.
 */
public enum Shedding {
    /** The one that promises the fewest results, as learnt from the streams. */
    FREQUENCY,
    /** The one with the least frequency of its key on the other side, times its remaining life. */
    LIFETIME,
    /** The one that arrived first. */
    OLDEST,
    /** Any one. */
    RANDOM,
    /** Whole keys, chosen by their hash, so that the result is a fair sample of the keys. */
    SAMPLE
}
