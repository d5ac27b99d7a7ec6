package dev.weir.core.shedding;

/** Which row a capped join gives up. Each choice costs O(log k) or less for a cap of k. */
public enum SheddingPolicy {
    /**
     * The row that promises the fewest results for the time that it is held. That is learnt from
     * how frequent its key is on the other side, from its age, and from whether it has matched
     * before.
     */
    FREQUENCY,
    /** The row with the least frequency of its key on the other side, times its remaining life. */
    LIFETIME,
    /** The row that arrived first. */
    OLDEST,
    /** Any row. */
    RANDOM,
    /** Whole keys, chosen by their hash, so that the result is a fair sample of the keys. */
    SAMPLE;

    /** A fresh policy for a budget of rows that both sides and all keys share. */
    public Victims create(int budget) {
        return switch (this) {
            case FREQUENCY -> new LeastPromising(budget);
            case LIFETIME -> new LeastLifetimeValue(budget);
            case OLDEST -> new OldestFirst();
            case RANDOM -> new AnyRow();
            case SAMPLE -> new KeySample();
        };
    }
}
