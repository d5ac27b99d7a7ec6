package dev.weir.runtime.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.core.closing.OpenKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.Test;

class RecordCursorTest {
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
    private final RecordCursor cursor = new RecordCursor();

    @Test
    void pageKeepsKeysAndRecordsOfAnyShape() {
        List<BinaryRowData> keys = new ArrayList<>();
        for (Long number : new Long[] {null, 0L, -1L, Long.MIN_VALUE, 300L}) {
            for (String text :
                    new String[] {null, "", "a", "größer als acht", "x".repeat(20_000)}) {
                keys.add(key(number, text));
            }
        }
        Random random = new Random(1);
        Map<BinaryRowData, OpenKey> expected = new HashMap<>();
        byte[] page = RecordCursor.EMPTY_PAGE;
        for (int i = 0; i < 300; i++) {
            BinaryRowData key = keys.get(random.nextInt(keys.size()));
            cursor.lookFor(key);
            assertThat(cursor.find(page) ? OpenKey.of(cursor.record()) : null)
                    .isEqualTo(expected.remove(key));
            OpenKey record = RECORDS.get(random.nextInt(RECORDS.size()));
            if (random.nextInt(4) == 0) {
                page = cursor.withGap(0);
            } else {
                page = cursor.with(record.due(), record.saved(), true);
                expected.put(key, record);
            }
        }

        Map<BinaryRowData, OpenKey> listed = new HashMap<>();
        for (cursor.open(page); cursor.next(); ) {
            listed.put(cursor.key(2), OpenKey.of(cursor.record()));
            assertThat(cursor.hash()).isEqualTo(new RecordCursor().lookFor(cursor.key(2)));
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
        assertThat(HexFormat.of().formatHex(cursor.with(record.due(), record.saved(), false)))
                .isEqualTo("7714d00f0300ac02e180808080808080810100c80164");
    }

    private BinaryRowData key(Long number, String text) {
        return rows.toBinaryRow(GenericRowData.of(number, StringData.fromString(text))).copy();
    }
}
