package io.keelson.engine.store.wal;

import static java.util.Objects.requireNonNull;

import io.netty.util.collection.LongObjectHashMap;
import io.netty.util.collection.LongObjectMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/// The records that are not applied yet, in memory, in order and by chunk. It owns their data.
public final class RecentRecords {
    /// A change that spans more chunks than this is not indexed: every read looks at it.
    private static final int MAX_INDEXED_CHUNKS = 8;

    private final int chunkBlocks;
    private final ArrayList<LogEntry> entries = new ArrayList<>();
    private LongObjectMap<Deque<LogEntry>> byChunk = new LongObjectHashMap<>();
    private final Deque<LogEntry> wide = new ArrayDeque<>();

    public RecentRecords(int chunkBlocks) {
        this.chunkBlocks = chunkBlocks;
    }

    public void add(LogEntry entry) {
        entries.add(entry);
        if (isWide(entry)) {
            wide.addLast(entry);
            return;
        }
        for (long chunk = firstChunk(entry); chunk < endChunk(entry); chunk++) {
            Deque<LogEntry> touching = byChunk.get(chunk);
            if (touching == null) {
                touching = new ArrayDeque<>(1);
                byChunk.put(chunk, touching);
            }
            touching.addLast(entry);
        }
    }

    /// A view of the entries after `afterLsn`, up to and with `lastLsn`.
    public List<LogEntry> between(long afterLsn, long lastLsn) {
        if (entries.isEmpty() || lastLsn <= afterLsn) {
            return List.of();
        }
        return entries.subList(countUpTo(afterLsn), countUpTo(lastLsn));
    }

    public void removeUpTo(long lsn) {
        List<LogEntry> removed = between(-1, lsn);
        removed.forEach(entry -> forget(entry, Deque::removeFirst));
        entries.subList(0, removed.size()).clear();
    }

    public void removeAfter(long lsn) {
        while (!entries.isEmpty() && entries.getLast().lsn() > lsn) {
            forget(entries.removeLast(), Deque::removeLast);
        }
    }

    /// Lets go of the memory that a burst left behind.
    public void shrink() {
        if (entries.isEmpty()) {
            entries.trimToSize();
            byChunk = new LongObjectHashMap<>();
        }
    }

    /// The entries that may change a chunk, newest first.
    public Iterable<LogEntry> touching(long chunk) {
        Deque<LogEntry> indexed = byChunk.get(chunk);
        if (wide.isEmpty()) {
            return indexed == null ? List.of() : indexed::descendingIterator;
        }
        return Stream.concat(wide.stream(), Stream.ofNullable(indexed).flatMap(Deque::stream))
                .sorted(Comparator.comparingLong(LogEntry::lsn).reversed())
                .toList();
    }

    private int countUpTo(long lsn) {
        return Math.clamp(lsn - entries.getFirst().lsn() + 1, 0, entries.size());
    }

    private void forget(LogEntry entry, Consumer<Deque<LogEntry>> removeEnd) {
        entry.change().release();
        if (isWide(entry)) {
            removeEnd.accept(wide);
            return;
        }
        for (long chunk = firstChunk(entry); chunk < endChunk(entry); chunk++) {
            Deque<LogEntry> touching = requireNonNull(byChunk.get(chunk));
            removeEnd.accept(touching);
            if (touching.isEmpty()) {
                byChunk.remove(chunk);
            }
        }
    }

    private boolean isWide(LogEntry entry) {
        return endChunk(entry) - firstChunk(entry) > MAX_INDEXED_CHUNKS;
    }

    private long firstChunk(LogEntry entry) {
        return entry.change().firstBlock() / chunkBlocks;
    }

    private long endChunk(LogEntry entry) {
        return Math.ceilDiv(entry.change().endBlock(), chunkBlocks);
    }
}
