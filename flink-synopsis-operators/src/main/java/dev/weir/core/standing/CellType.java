package dev.weir.core.standing;

import java.io.Serializable;

/**
 * What the cells of a column or a term mean.
 *
 * @param scale cells count ten to the minus this of ones, or for a timestamp of milliseconds
 */
public record CellType(Kind kind, int scale) implements Serializable {

    /** Types that are stored alike and compare with each other share a kind. */
    public enum Kind {
        NUMBER,
        FLOAT,
        DOUBLE,
        STRING,
        BOOLEAN,
        BINARY,
        DATE,
        TIME,
        TIMESTAMP,
        TIMESTAMP_LTZ,
        INTERVAL,
        NULL;

        public CellType type() {
            return new CellType(this, 0);
        }
    }

    public boolean is(Kind other) {
        return kind == other;
    }

    public boolean isFloating() {
        return kind == Kind.FLOAT || kind == Kind.DOUBLE;
    }

    public boolean isNumeric() {
        return kind == Kind.NUMBER || isFloating();
    }

    public boolean isTimestamp() {
        return kind == Kind.TIMESTAMP || kind == Kind.TIMESTAMP_LTZ;
    }
}
