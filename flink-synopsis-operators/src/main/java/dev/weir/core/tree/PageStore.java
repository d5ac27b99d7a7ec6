package dev.weir.core.tree;

import org.jspecify.annotations.Nullable;

/** Holds the pages of one tree. */
public interface PageStore {
    long ROOT = 0;

    @Nullable Page read(long id);

    /** Writing null deletes the page. */
    void write(long id, @Nullable Page page);
}
