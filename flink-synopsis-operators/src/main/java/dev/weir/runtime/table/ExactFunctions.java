package dev.weir.runtime.table;

import dev.weir.core.value.ExactNumber;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Optional;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;
import org.apache.flink.table.types.logical.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * The arithmetic of the Calcs around a synopsis join, which must neither round nor overflow. An
 * {@link ExactNumber} travels as BYTES, and a DECIMAL counts as its unscaled value.
 *
 * <p>Compiled plans name these classes.
 */
public final class ExactFunctions {
    private ExactFunctions() {}

    private static ExactNumber numberOf(Object value) {
        if (value instanceof byte[] bytes) {
            return ExactNumber.fromBytes(bytes);
        }
        if (value instanceof Double number) {
            return ExactNumber.of(number);
        }
        return ExactNumber.of(
                value instanceof BigDecimal decimal
                        ? decimal.unscaledValue()
                        : BigInteger.valueOf(((Number) value).longValue()),
                0);
    }

    private static TypeInference returningBytes() {
        return TypeInference.newBuilder()
                .outputTypeStrategy(TypeStrategies.explicit(DataTypes.BYTES()))
                .build();
    }

    /** The product of its arguments, or NULL if one is. */
    public static final class ExactProduct extends ScalarFunction {
        private static final long serialVersionUID = 1L;

        public byte @Nullable [] eval(@Nullable Object... factors) {
            ExactNumber product = null;
            for (Object factor : factors) {
                if (factor == null) {
                    return null;
                }
                product = product == null ? numberOf(factor) : product.times(numberOf(factor));
            }
            return product == null ? null : product.toBytes();
        }

        @Override
        public TypeInference getTypeInference(DataTypeFactory types) {
            return returningBytes();
        }
    }

    /**
     * The term {@code a * b} of {@code (a - b) * (a - b)}. If only {@code a} is infinite, the
     * square is what {@code a * a} gives, and this term must not turn it into NaN.
     */
    public static final class CrossTerm extends ScalarFunction {
        private static final long serialVersionUID = 1L;

        public byte @Nullable [] eval(byte @Nullable [] term) {
            return term == null || ExactNumber.fromBytes(term).infiniteFactors() == 1 ? null : term;
        }

        @Override
        public TypeInference getTypeInference(DataTypeFactory types) {
            return returningBytes();
        }
    }

    /**
     * The sum of the terms that are not NULL, rounded once. The first argument only gives its type.
     * It is NULL without a term, or if it overflows a DECIMAL.
     */
    public static final class ExactTotal extends ScalarFunction {
        private static final long serialVersionUID = 1L;

        public @Nullable Object eval(Object zero, @Nullable Object... terms) {
            ExactNumber total = null;
            for (Object term : terms) {
                if (term != null) {
                    total = total == null ? numberOf(term) : total.plus(numberOf(term));
                }
            }
            if (total == null) {
                return null;
            }
            if (zero instanceof BigDecimal unit) {
                BigDecimal sum = new BigDecimal(total.inUnitsOf(0), unit.scale());
                return sum.precision() > DecimalType.MAX_PRECISION ? null : sum;
            }
            return total.doubleValue();
        }

        @Override
        public TypeInference getTypeInference(DataTypeFactory types) {
            return TypeInference.newBuilder()
                    .outputTypeStrategy(
                            call -> Optional.of(call.getArgumentDataTypes().get(0).nullable()))
                    .build();
        }
    }
}
