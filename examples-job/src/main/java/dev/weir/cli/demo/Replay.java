package dev.weir.cli.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * Links one job to the demo, which runs in the same process. The sources send their rows in parts,
 * each when the demo says so, and the sink adds up the changes to the answer.
 */
final class Replay implements AutoCloseable {

    /** Operators are serialized even within one process, so they hold only an id. */
    private static final Map<UUID, Replay> OPEN = new ConcurrentHashMap<>();

    /** The rows that one source sends at one go. */
    record Part(
            List<RowData> rows, CompletableFuture<Void> released, CompletableFuture<Void> sent) {}

    private final UUID id = UUID.randomUUID();
    private final Map<String, Feed> tables = new TreeMap<>();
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
    void setFeed(Feed feed) {
        tables.put(feed.name(), feed);
    }

    /**
     * Cuts the feeds into parts before the job starts, and returns how many each has.
     *
     * @param cutter gives the ends of each feed's parts
     */
    int cut(Function<List<Feed>, List<List<Integer>>> cutter) {
        List<Feed> all = List.copyOf(tables.values());
        List<List<Integer>> ends = cutter.apply(all);
        for (int i = 0; i < all.size(); i++) {
            List<Part> parts = new ArrayList<>();
            int start = 0;
            for (int end : ends.get(i)) {
                List<RowData> rows = all.get(i).rows().subList(start, end);
                parts.add(new Part(rows, new CompletableFuture<>(), new CompletableFuture<>()));
                start = end;
            }
            feeds.put(all.get(i).name(), parts);
        }
        return ends.get(0).size();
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
