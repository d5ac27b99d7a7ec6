package dev.weir.planner.flink;

import dev.weir.runtime.table.CalcChain;
import dev.weir.runtime.table.DateTexts;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.runtime.generated.GeneratedClass;
import org.apache.flink.table.runtime.generated.GeneratedOperator;
import org.apache.flink.table.runtime.operators.CodeGenOperatorFactory;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.utils.DateTimeUtils;

/**
 * Makes the Calcs that feed one of Weir's operators cheaper. That is done in their generated code,
 * so that plans, names and UIDs stay as they are. Code of another form is left alone.
 *
 * <p>Each pattern has a line break, and so matches no literal of the user's, in which Flink escapes
 * them.
 */
public final class GeneratedCalcs {
    private static final String FIRST_FIELD = "private final Object[] references;\n";
    private static final String FIRST_STATEMENT = "this.references = references;\n";

    private static final Pattern DATE_FORMAT =
            Pattern.compile(
                    Pattern.quote(BinaryStringData.class.getName() + ".fromString(")
                            + "\\R\\s*"
                            + Pattern.quote(DateTimeUtils.class.getName() + ".formatTimestamp(")
                            + "(?=.*\\.toString\\(\\)(, timeZone)?\\)\\R)");

    /** The start of a test for NULL around the copy of an input field, with its class. */
    private static final Pattern COPY =
            Pattern.compile(
                    "if \\((?=![\\w$]+\\) \\{\\R\\s*(field\\$\\d+) = \\(([\\w.]+)\\)"
                            + " \\(typeSerializer\\$\\d+\\.copy\\(\\1\\)\\);)");

    /**
     * Flink cuts a method at 4,000 characters, and makes fields of its variables. One of this
     * length still has fewer than the 8,000 bytes that the JIT compiler takes.
     */
    private static final int LONGEST_METHOD = 20_000;

    private GeneratedCalcs() {}

    /** Has a step generate its methods whole, unless the user has set their length. */
    public static <T> T withWholeMethods(TableConfig options, Supplier<T> generation) {
        var length = TableConfigOptions.MAX_LENGTH_GENERATED_CODE;
        return Options.with(
                options, length, options.getOptional(length).orElse(LONGEST_METHOD), generation);
    }

    /** Changes the Calcs whose rows reach a step. */
    public static void speedUpBelow(Transformation<?> step, TableConfig options) {
        for (Transformation<?> below : step.getTransitivePredecessors()) {
            CodeGenOperatorFactory<?> calc = CalcChain.calcIn(Transformations.factoryOf(below));
            if (calc == null) {
                continue;
            }
            GeneratedClass<?> old = calc.getGeneratedClass();
            String code = old.getCode();
            if (code.contains(FIRST_FIELD) && code.contains(FIRST_STATEMENT)) {
                code = sparingCopies(rememberingDates(code), hasPlainRows(below));
            }
            if (!code.equals(old.getCode())) {
                replaceCode(calc, code, options);
            }
        }
    }

    private static void replaceCode(
            CodeGenOperatorFactory<?> calc, String code, TableConfig options) {
        GeneratedClass<?> old = calc.getGeneratedClass();
        FlinkInternals.replaceCode(
                calc,
                withWholeMethods(
                        options,
                        () ->
                                new GeneratedOperator<>(
                                        old.getClassName(), code, old.getReferences(), options)));
    }

    /** Gives each call of DATE_FORMAT a {@link DateTexts}. */
    private static String rememberingDates(String code) {
        StringBuilder fields = new StringBuilder();
        StringBuilder changed = new StringBuilder();
        Matcher call = DATE_FORMAT.matcher(code);
        for (int i = 0; call.find(); i++) {
            String type = DateTexts.class.getName();
            fields.append("private final " + type + " dateTexts" + i + " = new " + type + "();\n");
            call.appendReplacement(changed, "(dateTexts" + i + ".format(");
        }
        call.appendTail(changed);
        return changed.insert(changed.indexOf(FIRST_FIELD), fields).toString();
    }

    /**
     * Flink copies each string and row that a Calc reads, which is needless if {@link CalcChain}
     * finds nothing that could keep one. A function of the user's could keep or change it too.
     */
    private static String sparingCopies(String code, boolean sparesRows) {
        if (code.contains("function_")) {
            return code;
        }
        String spared =
                COPY.matcher(code)
                        .replaceAll(
                                copy ->
                                        canShare(copy.group(2), sparesRows)
                                                ? "if (copiesFields && "
                                                : "$0");
        if (spared.equals(code)) {
            return code;
        }
        String test =
                CalcChain.class.getName()
                        + ".endsInShuffles(task.getConfiguration(), config,"
                        + " task.getUserCodeClassLoader())";
        return new StringBuilder(spared)
                .insert(spared.indexOf(FIRST_STATEMENT), "copiesFields = !" + test + ";\n")
                .insert(spared.indexOf(FIRST_FIELD), "private boolean copiesFields;\n")
                .toString();
    }

    private static boolean canShare(String type, boolean sparesRows) {
        return type.equals(BinaryStringData.class.getName())
                || (sparesRows && type.equals(RowData.class.getName()));
    }

    /** A copy also turns a source's own kind of map into one that generated code can read. */
    private static boolean hasPlainRows(Transformation<?> calc) {
        return calc.getInputs().get(0).getOutputType() instanceof InternalTypeInfo<?> input
                && input.toLogicalType().getChildren().stream()
                        .filter(LogicalTypeChecks::isCompositeType)
                        .allMatch(GeneratedCalcs::isPlain);
    }

    private static boolean isPlain(LogicalType type) {
        return LogicalTypeChecks.isCompositeType(type)
                ? type.getChildren().stream().allMatch(GeneratedCalcs::isPlain)
                : type.is(LogicalTypeFamily.PREDEFINED);
    }
}
