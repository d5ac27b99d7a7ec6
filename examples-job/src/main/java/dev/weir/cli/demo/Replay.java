package dev.weir.cli.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * Links one job to the demo, which runs in the same process. The sources send their rows in parts,
 * each when the demo says so, and the sink adds up the changes to the answer.
 */
final class Replay implements AutoCloseable {

    /** The first half of the input, and the second. */
    static final int PARTS = 2;

    /** Operators are serialized even within one process, so they hold only an id. */
    private static final Map<UUID, Replay> OPEN = new ConcurrentHashMap<>();

    /** The rows that one source sends at one go. */
    record Part(
            List<RowData> rows, CompletableFuture<Void> released, CompletableFuture<Void> sent) {}

    private final UUID id = UUID.randomUUID();
    private final Map<String, List<Part>> feeds = new ConcurrentHashMap<>();
    private final Map<Row, Long> answer = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    private Replay() {}

    static Replay open() {
        Replay replay = new Replay();
        OPEN.put(replay.id, replay);
        return replay;
    }

    static Replay find(UUID id) {
        return Objects.requireNonNull(OPEN.get(id), "The replay is over.");
    }

    UUID id() {
        return id;
    }

    /** Sets the rows of one source. A query may scan each table once. */
    void setFeed(String name, List<RowData> rows, int firstPartSize) {
        List<Part> parts = new ArrayList<>();
        for (List<RowData> part :
                List.of(rows.subList(0, firstPartSize), rows.subList(firstPartSize, rows.size()))) {
            parts.add(new Part(part, new CompletableFuture<>(), new CompletableFuture<>()));
        }
        feeds.put(name, parts);
    }

    List<Part> feed(String name) {
        return Objects.requireNonNull(feeds.get(name));
    }

    /** Lets every source send one part. The result completes when all have. */
    CompletableFuture<Void> release(int part) {
        feeds.values().forEach(feed -> feed.get(part).released().complete(null));
        return CompletableFuture.allOf(
                feeds.values().stream()
                        .map(feed -> feed.get(part).sent())
                        .toArray(CompletableFuture<?>[]::new));
    }

    /** Completes when the sources may finish. Until then the job can take checkpoints. */
    CompletableFuture<Void> ended() {
        return ended;
    }

    int inputRows() {
        return feeds.values().stream()
                .flatMap(List::stream)
                .mapToInt(part -> part.rows().size())
                .sum();
    }

    void addChange(Row change) {
        RowKind kind = change.getKind();
        long delta = kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER ? 1 : -1;
        Row row = Row.copy(change);
        row.setKind(RowKind.INSERT);
        answer.merge(row, delta, (count, added) -> count + added == 0 ? null : count + added);
    }

    /** The net result so far: how often each row is in it. */
    Map<Row, Long> answer() {
        return Map.copyOf(answer);
    }

    @Override
    public void close() {
        OPEN.remove(id);
    }
}
