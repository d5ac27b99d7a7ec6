package dev.weir.runtime.state;

import dev.weir.core.query.LongText;
import dev.weir.core.tree.Page;
import dev.weir.core.value.Varints;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * Writes a page as its size and kind, its last id, and its records. The snapshot says what the
 * records mean, so that another query's state is refused and not misread.
 */
public final class PageSerializer extends TypeSerializer<Page> {
    private static final long serialVersionUID = 1L;

    private final String format;

    private final List<String> changeable;
    private transient @Nullable String savedFormat;

    public PageSerializer(String format) {
        this(format, List.of());
    }

    /**
     * Also restores state whose format differs only in lines with these beginnings. The operator
     * must then migrate it before its first checkpoint.
     */
    public PageSerializer(String format, List<String> changeable) {
        this.format = format;
        this.changeable = List.copyOf(changeable);
    }

    /** The format of the restored state, or null if that needs no migration. */
    public @Nullable String outdatedFormat() {
        return savedFormat;
    }

    private List<String> identityOf(String text) {
        return text.lines()
                .filter(line -> changeable.stream().noneMatch(line::startsWith))
                .toList();
    }

    @Override
    public void serialize(Page page, DataOutputView out) throws IOException {
        Varints.write((long) page.size() << 1 | (page.isLeaf() ? 1 : 0), out);
        Varints.write(page.lastId(), out);
        page.writeRecords(out);
    }

    @Override
    public Page deserialize(DataInputView in) throws IOException {
        long header = Varints.read(in);
        long lastId = Varints.read(in);
        return Page.read((header & 1) == 1, (int) (header >>> 1), lastId, in);
    }

    @Override
    public Page deserialize(Page reuse, DataInputView in) throws IOException {
        return deserialize(in);
    }

    @Override
    public boolean isImmutableType() {
        return true;
    }

    @Override
    public TypeSerializer<Page> duplicate() {
        return this;
    }

    @Override
    public Page createInstance() {
        return Page.EMPTY_ROOT;
    }

    @Override
    public Page copy(Page page) {
        return page;
    }

    @Override
    public Page copy(Page page, Page reuse) {
        return page;
    }

    @Override
    public void copy(DataInputView in, DataOutputView out) throws IOException {
        serialize(deserialize(in), out);
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PageSerializer serializer && format.equals(serializer.format);
    }

    @Override
    public int hashCode() {
        return format.hashCode();
    }

    @Override
    public TypeSerializerSnapshot<Page> snapshotConfiguration() {
        return new Snapshot(this);
    }

    /** Savepoints name this class. */
    public static final class Snapshot implements TypeSerializerSnapshot<Page> {
        private static final int VERSION = 1;
        private static final int MAX_QUOTE = 300;

        private PageSerializer serializer;

        public Snapshot() {
            this(new PageSerializer(""));
        }

        private Snapshot(PageSerializer serializer) {
            this.serializer = serializer;
        }

        @Override
        public int getCurrentVersion() {
            return VERSION;
        }

        @Override
        public void writeSnapshot(DataOutputView out) throws IOException {
            StringValue.writeString(serializer.format, out);
        }

        @Override
        public void readSnapshot(int version, DataInputView in, ClassLoader loader)
                throws IOException {
            if (version != VERSION) {
                throw new IOException(
                        "This state was written by a later release of Weir, in format "
                                + version
                                + ".");
            }
            serializer = new PageSerializer(StringValue.readString(in));
        }

        @Override
        public TypeSerializer<Page> restoreSerializer() {
            return new PageSerializer(serializer.format);
        }

        @Override
        public TypeSerializerSchemaCompatibility<Page> resolveSchemaCompatibility(
                TypeSerializerSnapshot<Page> old) {
            if (!(old instanceof Snapshot saved)) {
                return TypeSerializerSchemaCompatibility.incompatible();
            }
            String savedFormat = saved.serializer.format;
            List<String> before = serializer.identityOf(savedFormat);
            List<String> now = serializer.identityOf(serializer.format);
            if (LongText.areSame(String.join("\n", before), String.join("\n", now))) {
                if (!LongText.areSame(savedFormat, serializer.format)) {
                    serializer.savedFormat = savedFormat;
                }
                return TypeSerializerSchemaCompatibility.compatibleAsIs();
            }
            // Flink's own refusal would not say why.
            throw new FlinkRuntimeException(
                    "The saved state belongs to another query, and lacks rows that this one could"
                            + " need. Restore the original query, or replay the input without the"
                            + " savepoint. Saved: ["
                            + firstLineOnlyIn(before, now)
                            + "]. Now: ["
                            + firstLineOnlyIn(now, before)
                            + "].");
        }

        private static String firstLineOnlyIn(List<String> lines, List<String> other) {
            String line = lines.stream().filter(own -> !other.contains(own)).findFirst().orElse("");
            return line.substring(0, Math.min(line.length(), MAX_QUOTE));
        }
    }
}
