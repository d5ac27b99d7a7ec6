package dev.weir.core.synopsis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.analysis.Layout;
import dev.weir.core.query.Column;
import dev.weir.core.query.Conjunction;
import dev.weir.core.query.Query;
import dev.weir.core.query.Selection;
import dev.weir.core.query.Source;
import dev.weir.core.tree.MemoryPages;
import dev.weir.core.tree.PagedTree;
import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class WideRowsTest {
    private static final int WIDTH = 10_000;

    @Test
    void buffersAreDueByTheirBytes() {
        Selection selection = Selection.distinct(List.of(0));
        Query query =
                new Query(
                        List.of(new Source("s", false)),
                        List.of(Column.dense("s.a", 0)),
                        List.of(Conjunction.TRUE),
                        selection,
                        List.of());
        for (Buffer buffer :
                List.of(new Reducer(Layout.of(query), 0), new GroupBuffer(selection))) {
            int next = 0;
            for (int round = 0; round < 2; round++) {
                for (int i = 0; i <= Buffer.MAX_BYTES / WIDTH && !buffer.isDue(); i++) {
                    buffer.add(wide(next++));
                }
                assertThat(buffer.isDue()).isTrue();
                List<Tuple> drained = new ArrayList<>();
                buffer.drain(drained::add);
                assertThat(drained.size()).isGreaterThan(Buffer.MAX_BYTES / WIDTH / 2);
            }
        }
    }

    @Test
    void wideKeysLeaveTheTreeShallow() {
        MemoryPages pages = new MemoryPages();
        PagedTree tree = new PagedTree(pages);
        TreeSet<Tuple> keys = new TreeSet<>();
        new Random(1)
                .ints(1_000, 0, 5_000)
                .forEach(
                        id -> {
                            keys.add(wide(id));
                            tree.put(wide(id), Tuple.EMPTY);
                        });
        long before = pages.reads();
        keys.forEach(key -> assertThat(tree.get(key)).isNotNull());
        assertThat((pages.reads() - before) / keys.size()).isLessThanOrEqualTo(3);
        List<Tuple> scanned = new ArrayList<>();
        tree.scan(Tuple.EMPTY, Tuple.EMPTY, (key, value) -> scanned.add(key));
        assertThat(scanned).isEqualTo(List.copyOf(keys));
    }

    private static Tuple wide(int id) {
        Tuple row = new Tuple(1);
        row.set(0, Value.of(id + "x".repeat(WIDTH)));
        return row;
    }
}
