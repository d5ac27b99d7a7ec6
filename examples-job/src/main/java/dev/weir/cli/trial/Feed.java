package dev.weir.cli.trial;

import java.util.List;
import java.util.function.LongFunction;
import org.apache.flink.table.data.RowData;

/** The rows of one table. A job may read them from several threads at once. */
public interface Feed {
    long size();

    RowData row(long index);

    static Feed of(long size, LongFunction<RowData> rows) {
        return new Feed() {
            @Override
            public long size() {
                return size;
            }

            @Override
            public RowData row(long index) {
                return rows.apply(index);
            }
        };
    }

    static Feed of(List<RowData> rows) {
        return of(rows.size(), index -> rows.get((int) index));
    }
}
