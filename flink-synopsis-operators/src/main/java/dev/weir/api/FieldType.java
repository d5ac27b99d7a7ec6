package dev.weir.api;

import dev.weir.core.value.Tuple;
import dev.weir.core.value.Value;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;

/** How the Java types that a field can have map onto cells. */
enum FieldType {
    INT,
    LONG,
    DATE,
    INSTANT,
    STRING;

    private static final long NANOS_PER_SECOND = 1_000_000_000;

    void encode(Object value, Tuple row, int cell) {
        switch (this) {
            case INT, LONG -> row.set(cell, ((Number) value).longValue());
            case DATE -> row.set(cell, ((LocalDate) value).toEpochDay());
            case INSTANT -> {
                Instant instant = (Instant) value;
                row.setScaled(cell, instant.getEpochSecond(), NANOS_PER_SECOND, instant.getNano());
            }
            case STRING -> row.set(cell, Value.of((String) value));
        }
    }

    Value encode(Object value) {
        Tuple row = new Tuple(1);
        encode(value, row, 0);
        return row.get(0);
    }

    Object decode(Tuple row, int cell) {
        return switch (this) {
            case INT -> Integer.valueOf((int) row.getLong(cell));
            case LONG -> Long.valueOf(row.getLong(cell));
            case DATE -> LocalDate.ofEpochDay(row.getLong(cell));
            case INSTANT -> {
                BigInteger[] parts =
                        row.get(cell)
                                .number()
                                .divideAndRemainder(BigInteger.valueOf(NANOS_PER_SECOND));
                yield Instant.ofEpochSecond(parts[0].longValue(), parts[1].longValue());
            }
            case STRING -> row.get(cell).text();
        };
    }
}
