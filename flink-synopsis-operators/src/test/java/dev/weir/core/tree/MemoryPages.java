package dev.weir.core.tree;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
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

    /** Shares the pages, as a checkpoint of the heap backend does. */
    MemoryPages snapshot() {
        MemoryPages copy = new MemoryPages();
        copy.pages.putAll(pages);
        return copy;
    }

    /** The same pages, after they have been written out and read back. */
    MemoryPages reread() throws IOException {
        MemoryPages copy = new MemoryPages();
        for (var each : pages.entrySet()) {
            Page page = each.getValue();
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            page.writeRecords(new DataOutputStream(bytes));
            DataInput in = new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()));
            copy.write(each.getKey(), Page.read(page.isLeaf(), page.size(), page.lastId(), in));
        }
        return copy;
    }

    int size() {
        return pages.size();
    }
}
