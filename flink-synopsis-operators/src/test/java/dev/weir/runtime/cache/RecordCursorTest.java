package dev.weir.runtime.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.closing.OpenKey;
import dev.weir.core.value.Tuple;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordCursorTest {
    private static final String UUID = "123e4567-e89b-12d3-a456-426614174000";
    private static final List<OpenKey> RECORDS =
            List.of(
                    OpenKey.until(OpenKey.AT_ONCE),
                    OpenKey.until(-5).seeing(-9),
                    OpenKey.until(0).pinned(),
                    OpenKey.until(7).withTimers(1L << 40, OpenKey.NONE),
                    OpenKey.until(7).withRows(3, 1),
                    OpenKey.until(Long.MAX_VALUE).storing(12));

    private final RowDataSerializer rows =
            new RowDataSerializer(new BigIntType(), VarCharType.STRING_TYPE);
    private final RecordCursor cursor = new RecordCursor(2);

    @Test
    void pageKeepsKeysAndRecordsOfAnyShape() {
        List<BinaryRowData> keys = new ArrayList<>();
        for (Long number : new Long[] {null, 0L, -1L, Long.MIN_VALUE, 300L}) {
            for (String text :
                    new String[] {
                        null,
                        "",
                        "a",
                        "größer als acht",
                        "x".repeat(20_000),
                        UUID,
                        UUID.toUpperCase(Locale.ROOT),
                        UUID.replace("-", ""),
                        UUID.replace('e', '-'),
                        UUID.replace('e', ' '),
                        UUID + "0",
                        "\0".repeat(9)
                    }) {
                keys.add(key(number, text));
            }
        }
        Random random = new Random(1);
        Map<BinaryRowData, OpenKey> expected = new HashMap<>();
        byte[] page = RecordCursor.EMPTY_PAGE;
        for (int i = 0; i < 600; i++) {
            BinaryRowData key = keys.get(random.nextInt(keys.size()));
            cursor.lookFor(key);
            assertThat(cursor.find(page) ? OpenKey.of(cursor.record()) : null)
                    .isEqualTo(expected.remove(key));
            OpenKey record = RECORDS.get(random.nextInt(RECORDS.size()));
            if (random.nextInt(4) == 0) {
                page = cursor.withGap(0);
            } else {
                page =
                        cursor.with(
                                record.due(),
                                record.saved(),
                                record.hashCode() & 0xFFFF,
                                copies(i % 128));
                expected.put(key, record);
            }
        }

        Map<BinaryRowData, OpenKey> listed = new HashMap<>();
        for (cursor.open(page); cursor.next(); ) {
            listed.put(cursor.key(), OpenKey.of(cursor.record()));
            assertThat(cursor.traces()).isEqualTo(OpenKey.of(cursor.record()).hashCode() & 0xFFFF);
            assertThat(cursor.hash()).isEqualTo(new RecordCursor(2).lookFor(cursor.key()));
        }
        assertThat(listed).isNotEmpty().isEqualTo(expected);
    }

    /** With another hash, a restored key would be looked for in the wrong page. */
    @Test
    void hashesAndEntriesAreThoseOfSavepoints() {
        OpenKey record = OpenKey.until(1_000).withTimes(1_000, 900, 950);

        int hash = cursor.lookFor(key(300L, "a"));
        cursor.find(RecordCursor.EMPTY_PAGE);

        assertThat(hash).isEqualTo(0x779CD1F3);
        assertThat(
                        HexFormat.of()
                                .formatHex(
                                        EntryHeads.strip(
                                                cursor.with(
                                                        record.due(),
                                                        record.saved(),
                                                        7,
                                                        copies(5)))))
                .isEqualTo("7714d00f0300ac02e180808080808080810100c80164");
    }

    /** The plain page is as it was saved before keys were packed. */
    @Test
    void aPlainKeyIsFoundAndWrittenPacked() {
        byte[] plain =
                HexFormat.of()
                        .parseHex(
                                "b739d00f0800ac02a48080808003b1e4cca9c6a68d9b37adcae1c9a3accb9832"
                                        + "e4e6b489c6a68d9b2db4e4d8b19386cd9837b4e0c0810300c80164");
        BinaryRowData key = key(300L, UUID);
        OpenKey record = OpenKey.until(1_000).withTimes(1_000, 900, 950);

        assertThat(cursor.lookFor(key)).isEqualTo(0xB72E238A);
        assertThat(cursor.find(EntryHeads.add(plain))).isTrue();
        assertThat(cursor.traces()).isEqualTo(Traces.UNKNOWN);
        assertThat(OpenKey.of(cursor.record())).isEqualTo(record);
        assertThat(cursor.key()).isEqualTo(key);
        assertThat(cursor.hash()).isEqualTo(0xB72E238A);
        assertThat(
                        HexFormat.of()
                                .formatHex(
                                        EntryHeads.strip(
                                                cursor.with(
                                                        record.due(),
                                                        record.saved(),
                                                        7,
                                                        copies(5)))))
                .isEqualTo("b71cd00f001420ac021021e354768eb9213d4a6524664171040000c80164");
    }

    @ParameterizedTest
    @CsvSource({
        "0123456789abcdef0, 200100111032547698badcfe00",
        "0123456789ABCDEF, 200101101032547698badcfe",
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_, "
            + "2001024040200c44611c48a22c4ce33c50244d54655d58a66d5ce77d60288e64699e68aaae6cebbe702ccf746ddf78aeef7cefff",
        "größer als 8, 2001030e6772c3b6c39f657220616c732038"
    })
    void alphabetsAreThoseOfSavepoints(String text, String packed) {
        VarintBuffer out = new VarintBuffer();
        assertThat(new PackedKeys(2).pack(key(1L, text), out)).isTrue();
        assertThat(HexFormat.of().formatHex(out.bytes, 0, out.at)).isEqualTo(packed);
    }

    /** A number can look like the place of a text, and a text can have any bytes behind it. */
    @Test
    void anyBytesComeBackAsTheyWere() {
        Random random = new Random(2);
        for (int i = 0; i < 3_000; i++) {
            long place =
                    (24L + 8 * random.nextInt(2)) << 32 | (random.nextInt(50) - 5L & 0xFFFFFFFFL);
            BinaryRowData key = key(place, i % 2 == 0 ? UUID : UUID.substring(random.nextInt(30)));
            key.getSegments()[0].put(random.nextInt(key.getSizeInBytes()), (byte) random.nextInt());
            int hash = cursor.lookFor(key);
            cursor.find(RecordCursor.EMPTY_PAGE);

            assertThat(cursor.find(cursor.with(0, Tuple.EMPTY, 0, copies(0)))).isTrue();
            assertThat(cursor.key().equals(key)).isTrue();
            assertThat(cursor.hash()).isEqualTo(hash);
        }
    }

    private static VarintBuffer copies(int length) {
        VarintBuffer copies = new VarintBuffer();
        copies.append(new byte[length], length);
        return copies;
    }

    private BinaryRowData key(Long number, String text) {
        return rows.toBinaryRow(GenericRowData.of(number, StringData.fromString(text))).copy();
    }
}
