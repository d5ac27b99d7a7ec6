package dev.weir.core.tree;

import org.jspecify.annotations.Nullable;

/** Holds the pages of one tree. */
public interface PageStore {
    @Nullable Page read(long id);

    /** Writing null deletes the page. */
    void write(long id, @Nullable Page page);
}
