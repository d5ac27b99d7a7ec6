package dev.weir.core.standing;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * What queries can name.
 *
 * @param stored a row names its table by its position here
 * @param ignored why each of the other tables cannot be queried
 * @param database the names that may qualify a table
 * @param zone in which values of TIMESTAMP_LTZ are written
 */
public record Tables(
        List<Stored> stored, Map<String, String> ignored, List<String> database, ZoneId zone)
        implements Serializable {

    /** A table whose rows are kept. */
    public record Stored(String name, List<Field> fields) implements Serializable {}

    /**
     * A column.
     *
     * @param type null if its values are not stored
     */
    public record Field(String name, @Nullable CellType type) implements Serializable {}

    /** Says what the stored cells mean. Savepoints hold it, so it must never change. */
    public String format() {
        StringJoiner lines = new StringJoiner("\n").add("standing queries 1");
        for (int i = 0; i < stored.size(); i++) {
            StringJoiner line =
                    new StringJoiner(", ", "table " + i + " " + stored.get(i).name() + ": ", "");
            for (Field field : stored.get(i).fields()) {
                CellType type = field.type();
                line.add(field.name() + (type == null ? "" : " " + type.kind() + type.scale()));
            }
            lines.add(line.toString());
        }
        return lines.toString();
    }
}
