package dev.weir.core.tree;

import java.util.HashMap;
import java.util.Map;

/** Pages in a hash map, which counts its reads. */
public final class MemoryPages implements PageStore {
    private final Map<Long, Page> pages = new HashMap<>();
    private long reads;

    @Override
    public Page read(long id) {
        reads++;
        return pages.get(id);
    }

    @Override
    public void write(long id, Page page) {
        pages.compute(id, (key, old) -> page);
    }

    public long reads() {
        return reads;
    }

    int size() {
        return pages.size();
    }
}
