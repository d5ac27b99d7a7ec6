package dev.weir.api;

import static org.apache.flink.util.Preconditions.checkArgument;

import dev.weir.core.value.Tuple;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One result of a join. */
public final class JoinRow {
    private final UUID join;
    private final List<Integer> selected;
    private final Tuple row;

    JoinRow(UUID join, List<Integer> selected, Tuple row) {
        this.join = join;
        this.selected = selected;
        this.row = row;
    }

    /** The value of a selected field. */
    @SuppressWarnings("unchecked") // A field's type parameter follows from its FieldType.
    public <V> @Nullable V get(Field<V> field) {
        int cell = selected.indexOf(field.position());
        checkArgument(cell >= 0 && field.belongsTo(join), "%s is not selected.", field);
        return row.isNull(cell) ? null : (V) field.type().decode(row, cell);
    }
}
