package io.keelson.engine.store.wal;

import io.keelson.engine.block.WalRecord;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.ExtentFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.slf4j.LoggerFactory;

/// One read of consecutive records, from memory or from a segment.
public final class RecordRead {
    private final long afterLsn;
    private final long lastLsn;
    private final int maxBytes;
    private final List<WalRecord> records = new ArrayList<>();
    private long bytes;

    public RecordRead(long afterLsn, long lastLsn, int maxBytes) {
        this.afterLsn = afterLsn;
        this.lastLsn = lastLsn;
        this.maxBytes = maxBytes;
    }

    public List<WalRecord> from(RecentRecords recent) {
        for (LogEntry entry : recent.between(afterLsn, lastLsn)) {
            if (!add(entry)) {
                break;
            }
        }
        return records;
    }

    /// `damaged` gets the last LSN of the first record's group if that record cannot be read, and `done` then gets
    /// none.
    public void from(
            Segment segment, ExtentFiles files, StoreWork work, Consumer<List<WalRecord>> done, LongConsumer damaged) {
        List<Segment.Group> span = segment.groupsFrom(afterLsn + 1, maxBytes);
        segment.readers++;
        Consumer<List<WalRecord>> answer = read -> {
            if (read.isEmpty()) {
                damaged.accept(span.getFirst().lastLsn());
            }
            done.accept(read);
        };
        work.compute(() -> read(segment, span, files), answer, () -> {
            segment.readers--;
            records.forEach(record -> record.change().release());
        });
    }

    private List<WalRecord> read(Segment segment, List<Segment.Group> span, ExtentFiles files) {
        try {
            segment.read(span, afterLsn, files, entry -> add(entry.load(files)));
        } catch (IOException failure) {
            LoggerFactory.getLogger(RecordRead.class).warn("Cannot read retained WAL: {}", failure.getMessage());
        }
        return records;
    }

    /// Returns whether there is room for more.
    private boolean add(LogEntry entry) {
        records.add(entry.record);
        bytes += entry.change().weight();
        return bytes < maxBytes && entry.lsn() < lastLsn;
    }
}
