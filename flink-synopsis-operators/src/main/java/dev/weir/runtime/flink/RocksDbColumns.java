package dev.weir.runtime.flink;

import dev.weir.runtime.cache.CachedKey;
import dev.weir.runtime.cache.Columns;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import org.apache.flink.api.common.state.State;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.SerializedCompositeKeyBuilder;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.state.rocksdb.RocksDBWriteBatchWrapper;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.DirectSlice;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/** Reads RocksDB's column families, and writes through the batch that it has for its timers. */
final class RocksDbColumns implements Columns {
    private static final Set<String> PLAIN = Set.of("RocksDBValueState", "RocksDBMapState");

    private final RocksDB db;
    private final ReadOptions readOptions;
    private final RocksDBWriteBatchWrapper batch;
    private final SerializedCompositeKeyBuilder<RowData> addresses;

    /** Where an iterator ends. It would otherwise pass over every tombstone up to a live key. */
    private ByteBuffer bound = ByteBuffer.allocateDirect(64);

    private RocksDbColumns(AbstractKeyedStateBackend<RowData> backend) {
        db = (RocksDB) HiddenFields.read(backend, "db");
        readOptions = (ReadOptions) HiddenFields.read(backend, "readOptions");
        batch = (RocksDBWriteBatchWrapper) HiddenFields.read(backend, "writeBatchWrapper");
        addresses =
                new SerializedCompositeKeyBuilder<>(
                        backend.getKeySerializer().duplicate(),
                        CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
                                backend.getNumberOfKeyGroups()),
                        32);
    }

    static Columns of(AbstractKeyedStateBackend<RowData> backend) {
        return new RocksDbColumns(backend);
    }

    @Override
    public @Nullable Column columnOf(State state) {
        return PLAIN.contains(state.getClass().getSimpleName())
                ? new Family((ColumnFamilyHandle) HiddenFields.read(state, "columnFamily"))
                : null;
    }

    @Override
    public void commit() {
        try {
            batch.flush();
        } catch (RocksDBException e) {
            throw failure(e);
        }
    }

    private static RuntimeException failure(RocksDBException cause) {
        return new FlinkRuntimeException("Could not read or write cached state in RocksDB.", cause);
    }

    private final class Family implements Column {
        private final ColumnFamilyHandle handle;

        Family(ColumnFamilyHandle handle) {
            this.handle = handle;
        }

        @Override
        public byte[] addressOf(CachedKey key) {
            addresses.setKeyAndKeyGroup(key.key(), key.keyGroup());
            return addresses.buildCompositeKeyNamespace(
                    VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE);
        }

        @Override
        public byte @Nullable [] get(byte[] address) {
            try {
                return db.get(handle, address);
            } catch (RocksDBException e) {
                throw failure(e);
            }
        }

        @Override
        public void write(byte[] address, byte @Nullable [] value) {
            try {
                if (value == null) {
                    batch.remove(handle, address);
                } else {
                    batch.put(handle, address, value);
                }
            } catch (RocksDBException e) {
                throw failure(e);
            }
        }

        @Override
        public boolean list(byte[] map, BiPredicate<byte[], byte[]> reader) {
            return scan(List.of(map), (address, at) -> reader.test(address, at.value()));
        }

        @Override
        public void clear(List<byte[]> maps) {
            scan(
                    maps,
                    (address, at) -> {
                        write(address, null);
                        return true;
                    });
        }

        /** One iterator serves all maps, as RocksDB lets its bound change before a seek. */
        private boolean scan(List<byte[]> maps, BiPredicate<byte[], RocksIterator> reader) {
            int length = 0;
            for (byte[] map : maps) {
                length = Math.max(length, map.length);
            }
            if (bound.capacity() < length) {
                bound = ByteBuffer.allocateDirect(2 * length);
            }
            try (DirectSlice end = new DirectSlice(bound, length);
                    ReadOptions options = new ReadOptions(readOptions);
                    RocksIterator at = db.newIterator(handle, options.setIterateUpperBound(end))) {
                for (byte[] map : maps) {
                    // An address ends with its namespace, which is a zero.
                    bound.put(0, map).put(map.length - 1, (byte) 1);
                    for (at.seek(map); at.isValid(); at.next()) {
                        byte[] address = at.key();
                        if (!startsWith(address, map)) {
                            break;
                        }
                        if (!reader.test(address, at)) {
                            return false;
                        }
                    }
                    at.status();
                }
                return true;
            } catch (RocksDBException e) {
                throw failure(e);
            }
        }
    }

    private static boolean startsWith(byte[] address, byte[] prefix) {
        return address.length >= prefix.length
                && Arrays.equals(address, 0, prefix.length, prefix, 0, prefix.length);
    }
}
